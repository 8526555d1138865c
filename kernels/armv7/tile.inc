// How a function begins and ends, and where a tile's sums are.
.syntax unified
.thumb

.equ WORD, 4
#include "common/loops.inc"

.macro enter saves
    .if \saves
        push {r4-r11, lr}
        vpush {d8-d15}
    .endif
.endm

.macro leave saves
    .if \saves
        vpop {d8-d15}
        pop {r4-r11, pc}
    .else
        bx lr
    .endif
.endm

low_sum0 .req q8
high_sum0 .req q9
low_sum1 .req q10
high_sum1 .req q11
low_sum2 .req q12
high_sum2 .req q13
low_sum3 .req q14
high_sum3 .req q15

.macro each_sum pixels, operation, low, high
    .irp pixel, 0, 1, 2, 3
        .if \pixel < \pixels
            \operation low_sum\pixel, low_sum\pixel, \low
            \operation high_sum\pixel, high_sum\pixel, \high
        .endif
    .endr
.endm

.macro start_from_bias pixels, weights
    vld1.32 {q8, q9}, [\weights:128]!
    .irp pixel, 1, 2, 3
        .if \pixel < \pixels
            vmov low_sum\pixel, q8
            vmov high_sum\pixel, q9
        .endif
    .endr
.endm
