// The 8-bit matrix product.
#include "aarch64/output_q8.inc"
#include "aarch64/product.inc"

#if defined(__ARM_FEATURE_DOTPROD)
#include "aarch64/lanes.inc"

.macro multiply_lane sum, weights, input, lane
    sdot v\sum\().4s, v\weights\().16b, v\input\().4b[\lane]
.endm

.macro join_pixel
    each_pixel 1, with_sums, add, v18.4s, v19.4s
.endm
#else
#include "aarch64/pairs.inc"

.macro start_odd_sums pixels
.endm

.macro join_pixel
.endm
#endif

.macro add_offset pixel, window, low, high, unused:vararg
    ldr flags, [tile, #TILE * (\pixel / 4) + TILE_OFFSETS + 4 * (\pixel % 4)]
    dup v0.4s, flags
    with_sums \pixel, \window, \low, \high, add, v0.4s, v0.4s
.endm

.macro start_sums pixels
    start_from_bias \pixels, weights
    start_odd_sums \pixels
    .if ADDS_OFFSETS
        each_pixel \pixels, add_offset
    .endif
.endm

.macro loops name, adds_offsets, wide_sums
    .set ADDS_OFFSETS, \adds_offsets
    .set WIDE_SUMS, \wide_sums
    tile_loop tiles_\name, TILE_STEPS
    pixel_loop pixel_\name, PIXEL_STEPS
.endm

loops q8, 0, 0
loops q8_offset, 1, 0
#if !defined(__ARM_FEATURE_DOTPROD)
loops q8_wide, 1, 1
#endif
