// 8-bit depthwise convolution, on inputs and weights of 16 bits: nothing but SMLAL.
#include "aarch64/output_q8.inc"
#include "aarch64/depthwise.inc"

.equ STAGED_GROUP_BYTES, 16

.macro load_taps count
    .if \count == 3
        ldp q0, q2, [weights], #32
        ldr q4, [weights], #16
    .else
        ldr q0, [weights], #16
    .endif
.endm

.macro load_input low, high, from, advance
    ld1 {v\low\().8h}, [\from], \advance
.endm

.macro accumulate low, high, in_low, in_high, tap_low, tap_high
    smlal v\low\().4s, v\in_low\().4h, v\tap_low\().4h
    smlal2 v\high\().4s, v\in_low\().8h, v\tap_low\().8h
.endm

strip_loop strips_q8_stride1, 1
strip_loop strips_q8_stride2, 2
scatter_loop scatter_q8
