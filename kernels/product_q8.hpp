// The inner loops of the 8-bit matrix product.
//
// A step covers a depth of 4. One D register holds two consecutive weights for each of 4 channels,
// and another holds the two inputs, four times over. VMULL and VMLAL then do 8 products a cycle,
// and VPADAL adds neighbours into the channels' 32-bit sums, so nothing is left to transpose.
#pragma once

#include "convolution.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {

constexpr int kStepDepth = 4;

// A panel is a line of biases, a line of weights for each step, and two lines of factors.
struct PanelQ8 {
    const Line<int32_t>* lines;
    int steps;                         // in each segment
    const int32_t *jumps, *jumps_end;  // between the segments
    const OutputQ8* output;
};

enum class Needs {
    kNothing,
    kOffsets,   // Tile::offsets count
    kWideSums,  // those, and two products may overflow 16 bits: both are -128 * -128
};

asm(R"(
@ Eight products in each of q4-q7: weights d0-d3 by two pixels' inputs, d4-d5 and d6-d7.
@ Dependent instructions are four or more apart, which hides the multiplier's latency.
.macro multiply_pair wide, first, second
    vmull.s8 q4, d0, d4
    vmull.s8 q5, d1, d4
    vmull.s8 q6, d0, d6
    vmull.s8 q7, d1, d6
    .if \wide
        add_pair \first, \second
        second_products vmull.s8
    .else
        second_products vmlal.s8
    .endif
.endm

.macro second_products operation
    \operation q4, d2, d5
    \operation q5, d3, d5
    \operation q6, d2, d7
    \operation q7, d3, d7
.endm

.macro add_pair first, second
    vpadal.s16 low_sum\first, q4
    vpadal.s16 high_sum\first, q5
    vpadal.s16 low_sum\second, q6
    vpadal.s16 high_sum\second, q7
.endm

.macro load_pair first, second
    vld2.16 {d4[], d5[]}, [\first]!
    vld2.16 {d6[], d7[]}, [\second]!
.endm

@ Loads come between a product and its use, where the multiplier would otherwise stall.
.macro tile_steps count, wide, weights
    .set .Lstep, 0
    .rept \count
        vld1.8 {d0-d3}, [\weights:256]!
        load_pair window0, window1
        .if .Lstep
            add_pair 2, 3
        .endif
        multiply_pair \wide, 0, 1
        load_pair window2, window3
        add_pair 0, 1
        multiply_pair \wide, 2, 3
        .set .Lstep, 1
    .endr
    add_pair 2, 3
.endm
)");

template <Needs kNeeds>
[[gnu::noinline]] void MultiplyTilesQ8(const PanelQ8& panel, const Tile* tile, const Tile* end,
                                       uint8_t* out, int pitch) {
    const PanelQ8 local = panel;  // on the stack, where it takes no register to reach
    const void* ahead = panel.lines + (panel.jumps_end - panel.jumps + 1) * panel.steps;
    const void *weights, *jump;
    int left;
    asm volatile(
        R"(
    1:  ldr %[weights], %[lines]
        ldr %[jump], %[jumps]
        ldmia %[tile]!, {window0, window1, window2, window3}
        .if %c[offsets]
            vld1.32 {q2, q3}, [%[weights]:256]!
            .irp pixel, 0, 1, 2, 3
                vld1.32 {d0[], d1[]}, [%[tile]]!
                vadd.s32 low_sum\pixel, q2, q0
                vadd.s32 high_sum\pixel, q3, q0
            .endr
        .else
            start_from_bias %[weights]
            add %[tile], #16
        .endif

    2:  ldr %[left], %[steps]               @ a segment
        subs %[left], #4
        blt 4f
    3:  pld [%[ahead]]                      @ four tiles fetch the next panel between them
        add %[ahead], #32
        tile_steps 4, %c[wide], %[weights]
        subs %[left], #4
        bge 3b
    4:  adds %[left], #4
        beq 6f
    5:  tile_steps 1, %c[wide], %[weights]
        subs %[left], #1
        bne 5b
    6:  ldr %[left], %[jumps_end]
        next_segment %[jump], %[left], 2b

        ldr %[jump], %[output]
        finish_tile_q8 %[weights], %[jump], %[left]
        ldr %[left], %[end]
        .irp pixel, 0, 1, 2, 3
            vst1.8 {d\pixel}, [%[out]], %[pitch]
        .endr
        cmp %[tile], %[left]
        bne 1b
        )"
        : [tile] "+&r"(tile), [out] "+&r"(out), [ahead] "+&r"(ahead), [weights] "=&r"(weights),
          [jump] "=&r"(jump), [left] "=&r"(left)
        : [pitch] "r"(pitch), [end] "m"(end), [lines] "m"(local.lines), [steps] "m"(local.steps),
          [jumps] "m"(local.jumps), [jumps_end] "m"(local.jumps_end), [output] "m"(local.output),
          [offsets] "i"(kNeeds != Needs::kNothing), [wide] "i"(kNeeds == Needs::kWideSums)
        : ARMNN_DEPLOY_WINDOWS, ARMNN_DEPLOY_ALL_NEON, "cc", "memory");
}

// The matrix-vector product. It takes two steps at a time, as if they were two pixels.
template <Needs kNeeds>
[[gnu::noinline]] void MultiplyPixelQ8(const PanelQ8& panel, const uint8_t* in, int32_t offset,
                                       uint8_t* out) {
    const int32_t* weights = panel.lines->lane;
    int32x4_t low = vaddq_s32(vld1q_s32(weights), vdupq_n_s32(offset));
    int32x4_t high = vaddq_s32(vld1q_s32(weights + 4), vdupq_n_s32(offset));
    weights += kTileChannels;
    for (const int32_t* jump = panel.jumps;; in += *jump++) {
        int left = panel.steps;
        asm(R"(
            subs %[left], #2
            blt 2f
        1:  vld4.16 {d0[], d1[], d2[], d3[]}, [%[in]]!
            vldmia %[weights]!, {d16-d23}
            pld [%[weights], #256]
            pld [%[weights], #288]
            vmull.s8 q12, d16, d0
            vmull.s8 q13, d17, d0
            vmull.s8 q14, d20, d2
            vmull.s8 q15, d21, d2
            .if %c[wide]
                vpadal.s16 %q[low], q12
                vpadal.s16 %q[high], q13
                vpadal.s16 %q[low], q14
                vpadal.s16 %q[high], q15
                .irp product, q12, q13, q14, q15
                    vmov.i16 \product, #0
                .endr
            .endif
            vmlal.s8 q12, d18, d1
            vmlal.s8 q13, d19, d1
            vmlal.s8 q14, d22, d3
            vmlal.s8 q15, d23, d3
            subs %[left], #2
            vpadal.s16 %q[low], q12
            vpadal.s16 %q[high], q13
            vpadal.s16 %q[low], q14
            vpadal.s16 %q[high], q15
            bge 1b
        2:  tst %[left], #1
            beq 3f
            vld2.16 {d0[], d1[]}, [%[in]]!
            vld1.8 {d16-d19}, [%[weights]:256]!
            vmull.s8 q12, d16, d0
            vmull.s8 q13, d17, d0
            vmull.s8 q14, d18, d1
            vmull.s8 q15, d19, d1
            vpadal.s16 %q[low], q12
            vpadal.s16 %q[high], q13
            vpadal.s16 %q[low], q14
            vpadal.s16 %q[high], q15
        3:
            )"
            : [low] "+w"(low), [high] "+w"(high), [in] "+&r"(in), [weights] "+&r"(weights),
              [left] "+&r"(left)
            : [wide] "i"(kNeeds == Needs::kWideSums)
            : "q0", "q1", "q8", "q9", "q10", "q11", "q12", "q13", "q14", "q15", "cc", "memory");
        if (jump == panel.jumps_end) break;
    }
    low = Rescale(low, vld1q_s32(weights), vld1q_s32(weights + 8));
    high = Rescale(high, vld1q_s32(weights + 4), vld1q_s32(weights + 12));
    const int8x8_t bytes = panel.output->Narrow(low, high);
    vst1_s8(reinterpret_cast<int8_t*>(out),
            vget_low_s8(panel.output->ClampAndFlip(vcombine_s8(bytes, bytes))));
}

}  // namespace armnn_deploy::kernels
