// The 8-bit matrix product.
//
// A step covers a depth of 4. One D register holds two consecutive weights for each of 4 channels,
// and another holds the two inputs, four times over. VMULL and VMLAL then do 8 products a cycle,
// and VPADAL adds neighbours into the channels' 32-bit sums, so nothing is left to transpose.
#include "armv7/output_q8.inc"
#include "armv7/product.inc"

.macro start_sums pixels
    .if ADDS_OFFSETS
        vld1.32 {q2, q3}, [weights:256]!
        .irp pixel, 0, 1, 2, 3
            .if \pixel < \pixels
                vld1.32 {d0[], d1[]}, [tile]!
                vadd.s32 low_sum\pixel, q2, q0
                vadd.s32 high_sum\pixel, q3, q0
            .endif
        .endr
    .else
        start_from_bias \pixels, weights
        .if \pixels > 1
            add tile, #TILE - TILE_OFFSETS
        .endif
    .endif
.endm

// Eight products in each of q4-q7: weights d0-d3 by two pixels' inputs, d4-d5 and d6-d7.
// Dependent instructions are four or more apart, which hides the multiplier's latency.
.macro multiply_pair first, second
    vmull.s8 q4, d0, d4
    vmull.s8 q5, d1, d4
    vmull.s8 q6, d0, d6
    vmull.s8 q7, d1, d6
    .if WIDE_SUMS
        add_pair \first, \second
        second_products vmull.s8
    .else
        second_products vmlal.s8
    .endif
.endm

.macro second_products operation
    \operation q4, d2, d5
    \operation q5, d3, d5
    \operation q6, d2, d7
    \operation q7, d3, d7
.endm

.macro add_pair first, second
    vpadal.s16 low_sum\first, q4
    vpadal.s16 high_sum\first, q5
    vpadal.s16 low_sum\second, q6
    vpadal.s16 high_sum\second, q7
.endm

.macro load_pair first, second
    vld2.16 {d4[], d5[]}, [\first]!
    vld2.16 {d6[], d7[]}, [\second]!
.endm

// Loads come between a product and its use, where the multiplier would otherwise stall.
.macro tile_steps count
    .if \count > 1
        pld [ahead]
        add ahead, #LINE
    .endif
    .set .Lstep, 0
    .rept \count
        vld1.8 {d0-d3}, [weights:256]!
        load_pair window0, window1
        .if .Lstep
            add_pair 2, 3
        .endif
        multiply_pair 0, 1
        load_pair window2, window3
        add_pair 0, 1
        multiply_pair 2, 3
        .set .Lstep, 1
    .endr
    add_pair 2, 3
.endm

// One pixel takes two steps at a time, as if they were two pixels.
.macro two_steps operation, a, b, c, d, first, second
    \operation q4, \a, \first
    \operation q5, \b, \first
    \operation q6, \c, \second
    \operation q7, \d, \second
.endm

.macro pixel_steps count
    .if \count == 1
        vld2.16 {d0[], d1[]}, [window0]!
        vld1.8 {d24-d27}, [weights:256]!
        two_steps vmull.s8, d24, d25, d26, d27, d0, d1
        add_pair 0, 0
    .endif
    .rept \count / 2
        vld4.16 {d0[], d1[], d2[], d3[]}, [window0]!
        vldmia weights!, {d24-d31}
        pld [weights, #256]
        pld [weights, #288]
        two_steps vmull.s8, d24, d25, d28, d29, d0, d2
        .if WIDE_SUMS
            add_pair 0, 0
            two_steps vmull.s8, d26, d27, d30, d31, d1, d3
        .else
            two_steps vmlal.s8, d26, d27, d30, d31, d1, d3
        .endif
        add_pair 0, 0
    .endr
.endm

.macro join_pixel
.endm

.macro loops name, adds_offsets, wide_sums
    .set ADDS_OFFSETS, \adds_offsets
    .set WIDE_SUMS, \wide_sums
    tile_loop tiles_\name, 4
    pixel_loop pixel_\name, 4
.endm

loops q8, 0, 0
loops q8_offset, 1, 0
loops q8_wide, 1, 1
