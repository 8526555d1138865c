// The float matrix product.
#include "armv7/output_f32.inc"
#include "armv7/product.inc"

.macro start_sums pixels
    .if \pixels == 1
        vld1.32 {q2, q3}, [weights:256]!
        vmov.i32 q4, #0
        vmov.i32 q5, #0
    .else
        start_from_bias \pixels, weights
        add tile, #TILE - TILE_OFFSETS
    .endif
.endm

// VMLA takes two cycles to issue and about nine to finish, so a sum is used every eighth time.
.macro multiply_line low, high, in0, in1, in2, in3
    vmla.f32 low_sum0, \low, \in0
    vmla.f32 low_sum1, \low, \in1
    vmla.f32 low_sum2, \low, \in2
    vmla.f32 low_sum3, \low, \in3
    vmla.f32 high_sum0, \high, \in0
    vmla.f32 high_sum1, \high, \in1
    vmla.f32 high_sum2, \high, \in2
    vmla.f32 high_sum3, \high, \in3
.endm

.macro tile_steps count
    .if \count == 1
        vld1.32 {d0[]}, [window0]!
        vld1.32 {d2[]}, [window1]!
        vld1.32 {d4[]}, [window2]!
        vld1.32 {d6[]}, [window3]!
        vld1.32 {q4, q5}, [weights:256]!
        multiply_line q4, q5, d0[0], d2[0], d4[0], d6[0]
    .else
        pld [ahead]
        pld [ahead, #LINE]
        add ahead, #2 * LINE
        .rept \count / 4
            vld1.32 {q4, q5}, [weights:256]!
            vld1.32 {q0}, [window0]!
            vld1.32 {q1}, [window1]!
            vld1.32 {q2}, [window2]!
            vld1.32 {q3}, [window3]!
            vld1.32 {q6, q7}, [weights:256]!
            multiply_line q4, q5, d0[0], d2[0], d4[0], d6[0]
            vld1.32 {q4, q5}, [weights:256]!
            multiply_line q6, q7, d0[1], d2[1], d4[1], d6[1]
            vld1.32 {q6, q7}, [weights:256]!
            multiply_line q4, q5, d1[0], d3[0], d5[0], d7[0]
            multiply_line q6, q7, d1[1], d3[1], d5[1], d7[1]
        .endr
    .endif
.endm

// One pixel's sums are q2-q5, which leaves q8-q15 to the weights. Even and odd lines have sums of
// their own, to hide VMLA's latency.
.macro four_lines first, second
    vldmia weights!, {q8-q15}
    pld [weights, #256]
    vmla.f32 q2, q8, \first[0]
    vmla.f32 q3, q9, \first[0]
    pld [weights, #288]
    vmla.f32 q4, q10, \first[1]
    vmla.f32 q5, q11, \first[1]
    pld [weights, #320]
    vmla.f32 q2, q12, \second[0]
    vmla.f32 q3, q13, \second[0]
    pld [weights, #352]
    vmla.f32 q4, q14, \second[1]
    vmla.f32 q5, q15, \second[1]
.endm

.macro pixel_steps count
    .if \count == 1
        vld1.32 {d0[]}, [window0]!
        vld1.32 {q8, q9}, [weights:256]!
        vmla.f32 q2, q8, d0[0]
        vmla.f32 q3, q9, d0[0]
    .else
        vld1.32 {q0, q1}, [window0]!
        four_lines d0, d1
        four_lines d2, d3
    .endif
.endm

.macro join_pixel
    vadd.f32 low_sum0, q2, q4
    vadd.f32 high_sum0, q3, q5
.endm

tile_loop tiles_f32, 8
pixel_loop pixel_f32, 8
