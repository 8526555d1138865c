// How 32-bit sums become a layer's 8-bit output.
#include "aarch64/tile.inc"

.equ GROUP_BYTES, 8

// A negative sum loses one, unless nothing is shifted out of it: v2 and v3 hold the right shifts.
.macro send_ties_outward_if_shifted pixel, window, low, high, unused:vararg
    and v4.16b, v\low\().16b, v2.16b
    and v5.16b, v\high\().16b, v3.16b
    ssra v\low\().4s, v4.4s, #31
    ssra v\high\().4s, v5.4s, #31
.endm

.macro narrow_low pixel, window, low, high, from, to, unused:vararg
    sqxtn v\low\().\to, v\low\().\from
.endm

.macro narrow_high pixel, window, low, high, unused:vararg
    sqxtn2 v\low\().8h, v\high\().4s
.endm

.macro with_result pixel, window, low, high, operation, operand, lanes
    \operation v\low\().\lanes, v\low\().\lanes, \operand\().\lanes
.endm

// Turns the sums into bytes, in each pixel's first vector. `factors` points at what PackFactors
// wrote and moves past it. `output` points at an OutputQ8. `steps` is overwritten.
.macro finish pixels, factors, output, steps
    ldr \steps, [\output, #Q8_STEPS]
    ld1 {v0.4s, v1.4s, v2.4s, v3.4s}, [\factors], #2 * LINE
    tbz \steps, #SHIFT_LEFT, 81f
    movi v5.4s, #0                      // Rescale() in full, for factors of a half or more
    smax v4.4s, v2.4s, v5.4s
    smax v5.4s, v3.4s, v5.4s
    sub v2.4s, v2.4s, v4.4s
    sub v3.4s, v3.4s, v5.4s
    each_pixel \pixels, with_sums, sqshl, v4.4s, v5.4s
    each_pixel \pixels, with_sums, sqrdmulh, v0.4s, v1.4s
    each_pixel \pixels, send_ties_outward_if_shifted
    b 82f
81: each_pixel \pixels, with_sums, sqrdmulh, v0.4s, v1.4s
    tbz \steps, #NEGATIVE_TIES, 82f
    each_pixel \pixels, with_sums, ssra, 31, 31
82: ldr q4, [\output]
    each_pixel \pixels, with_sums, srshl, v2.4s, v3.4s
    each_pixel \pixels, narrow_low, 4s, 4h
    each_pixel \pixels, narrow_high
    each_pixel \pixels, with_result, sqadd, v4, 8h
    each_pixel \pixels, narrow_low, 8h, 8b
    tbz \steps, #CLAMP_AND_FLIP, 83f
    ldp q5, q6, [\output, #16]
    ldr q7, [\output, #48]
    each_pixel \pixels, with_result, smax, v5, 8b
    each_pixel \pixels, with_result, smin, v6, 8b
    each_pixel \pixels, with_result, eor, v7, 8b
83:
.endm

.macro store pixel, window, low, high, out, advance, unused:vararg
    st1 {v\low\().8b}, [\out], \advance
.endm
