// Float depthwise convolution.
#include "armv7/output_f32.inc"
#include "armv7/depthwise.inc"

.equ STAGED_GROUP_BYTES, 32

low_tap0 .req q0
high_tap0 .req q1
low_tap1 .req q2
high_tap1 .req q3
low_tap2 .req q4
high_tap2 .req q5

.macro load_taps count
    .if \count == 1
        vld1.32 {q0, q1}, [weights:256]!
    .else
        vldmia weights!, {q0-q5}
    .endif
.endm

.macro load_input from, advance
    vld1.32 {q6, q7}, [\from], \advance
.endm

.macro accumulate pixel, tap
    vmla.f32 low_sum\pixel, q6, low_tap\tap
    vmla.f32 high_sum\pixel, q7, high_tap\tap
.endm

strip_loop strips_f32_stride1, 1
strip_loop strips_f32_stride2, 2
scatter_loop scatter_f32
