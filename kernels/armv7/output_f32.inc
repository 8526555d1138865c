// How float sums become a layer's output.
#include "armv7/tile.inc"

.equ GROUP_BYTES, 32

// Clamps the sums in place. `output` points at an OutputF32. `steps` is overwritten.
.macro finish pixels, weights, output, steps
    ldr \steps, [\output, #F32_STEPS]
    vld1.32 {q0, q1}, [\output]
    tst \steps, #1 << LOWER_BOUND
    beq 81f
    each_sum \pixels, vmax.f32, q0, q0
81: tst \steps, #1 << UPPER_BOUND
    beq 82f
    each_sum \pixels, vmin.f32, q1, q1
82:
.endm

.macro store pixel, address:vararg
    vst1.32 {low_sum\pixel, high_sum\pixel}, \address
.endm
