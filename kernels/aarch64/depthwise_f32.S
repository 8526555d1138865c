// Float depthwise convolution.
#include "aarch64/output_f32.inc"
#include "aarch64/depthwise.inc"

.equ STAGED_GROUP_BYTES, 32

.macro load_taps count
    ldp q0, q1, [weights], #LINE
    .if \count == 3
        ld1 {v2.4s, v3.4s, v4.4s, v5.4s}, [weights], #2 * LINE
    .endif
.endm

.macro load_input low, high, from, advance
    ld1 {v\low\().4s, v\high\().4s}, [\from], \advance
.endm

.macro accumulate low, high, in_low, in_high, tap_low, tap_high
    fmla v\low\().4s, v\in_low\().4s, v\tap_low\().4s
    fmla v\high\().4s, v\in_high\().4s, v\tap_high\().4s
.endm

strip_loop strips_f32_stride1, 1
strip_loop strips_f32_stride2, 2
scatter_loop scatter_f32
