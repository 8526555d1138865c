// 8-bit depthwise convolution, on inputs and weights of 16 bits: nothing but VMLAL, a cycle each.
#include "armv7/output_q8.inc"
#include "armv7/depthwise.inc"

.equ STAGED_GROUP_BYTES, 16

low_tap0 .req d0
high_tap0 .req d1
low_tap1 .req d2
high_tap1 .req d3
low_tap2 .req d4
high_tap2 .req d5

.macro load_taps count
    .if \count == 1
        vld1.16 {q0}, [weights:128]!
    .else
        vldmia weights!, {q0-q2}
    .endif
.endm

.macro load_input from, advance
    vld1.16 {q3}, [\from], \advance
.endm

.macro accumulate pixel, tap
    vmlal.s16 low_sum\pixel, d6, low_tap\tap
    vmlal.s16 high_sum\pixel, d7, high_tap\tap
.endm

strip_loop strips_q8_stride1, 1
strip_loop strips_q8_stride2, 2
scatter_loop scatter_q8
