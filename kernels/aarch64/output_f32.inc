// How float sums become a layer's output.
#include "aarch64/tile.inc"

.equ GROUP_BYTES, 32

// Clamps the sums in place. `output` points at an OutputF32. `steps` is overwritten.
.macro finish pixels, weights, output, steps
    ldr \steps, [\output, #F32_STEPS]
    ldp q0, q1, [\output]
    tbz \steps, #LOWER_BOUND, 81f
    each_pixel \pixels, with_sums, fmax, v0.4s, v0.4s
81: tbz \steps, #UPPER_BOUND, 82f
    each_pixel \pixels, with_sums, fmin, v1.4s, v1.4s
82:
.endm

.macro store pixel, window, low, high, out, advance, unused:vararg
    st1 {v\low\().4s, v\high\().4s}, [\out], \advance
.endm
