// How 32-bit sums become a layer's 8-bit output.
#include "armv7/tile.inc"

.equ GROUP_BYTES, 8

// Rescale() for one half of the channels: the way for factors of a half or more.
.macro rescale_in_full pixels, half, multiplier, shift
    vmov.i32 q4, #0
    vmax.s32 q4, q4, \shift
    vsub.s32 \shift, \shift, q4
    .irp pixel, 0, 1, 2, 3
        .if \pixel < \pixels
            vqshl.s32 \half\pixel, \half\pixel, q4
            vqrdmulh.s32 \half\pixel, \half\pixel, \multiplier
            vand q5, \half\pixel, \shift
            vsra.s32 \half\pixel, q5, #31
        .endif
    .endr
.endm

.macro send_ties_outward pixel
    vsra.s32 low_sum\pixel, low_sum\pixel, #31
    vsra.s32 high_sum\pixel, high_sum\pixel, #31
.endm

.macro narrow pixels, pixel, low, high
    .if \pixel < \pixels
        vqmovn.s32 \low, low_sum\pixel
        vqmovn.s32 \high, high_sum\pixel
    .endif
.endm

// Turns the sums into bytes: pixel 0 in d0, up to pixel 3 in d3. `factors` points at what
// PackFactors wrote and moves past it. `output` points at an OutputQ8. `steps` is overwritten.
.macro finish pixels, factors, output, steps
    ldr \steps, [\output, #Q8_STEPS]
    vld1.32 {q0, q1}, [\factors:128]!
    vld1.32 {q2, q3}, [\factors:128]!
    tst \steps, #1 << SHIFT_LEFT
    beq 81f
    rescale_in_full \pixels, low_sum, q0, q2
    rescale_in_full \pixels, high_sum, q1, q3
    b 82f
81: each_sum \pixels, vqrdmulh.s32, q0, q1
    tst \steps, #1 << NEGATIVE_TIES
    beq 82f
    .irp pixel, 0, 1, 2, 3
        .if \pixel < \pixels
            send_ties_outward \pixel
        .endif
    .endr
82: each_sum \pixels, vrshl.s32, q2, q3
    vldmia \output, {q4-q7}
    narrow \pixels, 0, d0, d1
    narrow \pixels, 1, d2, d3
    narrow \pixels, 2, d4, d5
    narrow \pixels, 3, d6, d7
    .irp pixel, 0, 1, 2, 3
        .if \pixel < \pixels
            vqadd.s16 q\pixel, q\pixel, q4
        .endif
    .endr
    .irp pixel, 0, 1, 2, 3
        .if \pixel < \pixels
            vqmovn.s16 d\pixel, q\pixel
        .endif
    .endr
    tst \steps, #1 << CLAMP_AND_FLIP
    beq 83f
    vmax.s8 q0, q0, q5
    vmax.s8 q1, q1, q5
    vmin.s8 q0, q0, q6
    vmin.s8 q1, q1, q6
    veor q0, q0, q7
    veor q1, q1, q7
83:
.endm

.macro store pixel, address:vararg
    vst1.8 {d\pixel}, \address
.endm
