#include "product_f32.hpp"

namespace armnn_deploy::kernels {
namespace {

// VMLA takes two cycles to issue and about nine to finish, so a sum is used every eighth time.
asm(R"(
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
)");

[[gnu::noinline]] void MultiplyTiles(const PanelF32& panel, const Tile* tile, const Tile* end,
                                     uint8_t* out, int pitch) {
    const PanelF32 local = panel;  // on the stack, where it takes no register to reach
    const void* ahead = panel.lines + (panel.jumps_end - panel.jumps + 1) * panel.length;
    const void *weights, *jump;
    int left;
    asm volatile(
        R"(
    1:  ldr %[weights], %[lines]
        ldr %[jump], %[jumps]
        ldmia %[tile], {window0, window1, window2, window3}
        add %[tile], #32
        start_from_bias %[weights]

    2:  ldr %[left], %[length]              @ a segment
        subs %[left], #8
        blt 4f
    3:  pld [%[ahead]]                      @ four tiles fetch the next panel between them
        pld [%[ahead], #32]
        add %[ahead], #64
        .rept 2
            vld1.32 {q4, q5}, [%[weights]:256]!
            vld1.32 {q0}, [window0]!
            vld1.32 {q1}, [window1]!
            vld1.32 {q2}, [window2]!
            vld1.32 {q3}, [window3]!
            vld1.32 {q6, q7}, [%[weights]:256]!
            multiply_line q4, q5, d0[0], d2[0], d4[0], d6[0]
            vld1.32 {q4, q5}, [%[weights]:256]!
            multiply_line q6, q7, d0[1], d2[1], d4[1], d6[1]
            vld1.32 {q6, q7}, [%[weights]:256]!
            multiply_line q4, q5, d1[0], d3[0], d5[0], d7[0]
            multiply_line q6, q7, d1[1], d3[1], d5[1], d7[1]
        .endr
        subs %[left], #8
        bge 3b
    4:  adds %[left], #8
        beq 6f
    5:  vld1.32 {d0[]}, [window0]!
        vld1.32 {d2[]}, [window1]!
        vld1.32 {d4[]}, [window2]!
        vld1.32 {d6[]}, [window3]!
        vld1.32 {q4, q5}, [%[weights]:256]!
        multiply_line q4, q5, d0[0], d2[0], d4[0], d6[0]
        subs %[left], #1
        bne 5b
    6:  ldr %[left], %[jumps_end]
        next_segment %[jump], %[left], 2b

        ldr %[jump], %[output]
        finish_tile_f32 %[jump], %[left]
        ldr %[left], %[end]
        .irp pixel, 0, 1, 2, 3
            vst1.32 {low_sum\pixel, high_sum\pixel}, [%[out]], %[pitch]
        .endr
        cmp %[tile], %[left]
        bne 1b
        )"
        : [tile] "+&r"(tile), [out] "+&r"(out), [ahead] "+&r"(ahead), [weights] "=&r"(weights),
          [jump] "=&r"(jump), [left] "=&r"(left)
        : [pitch] "r"(pitch), [end] "m"(end), [lines] "m"(local.lines), [length] "m"(local.length),
          [jumps] "m"(local.jumps), [jumps_end] "m"(local.jumps_end), [output] "m"(local.output)
        : ARMNN_DEPLOY_WINDOWS, ARMNN_DEPLOY_ALL_NEON, "cc", "memory");
}

// The matrix-vector product. Even and odd lines have sums of their own, to hide VMLA's latency.
void MultiplyPixel(const PanelF32& panel, const uint8_t* window, float* out) {
    const float* weights = panel.lines->lane;
    const auto* in = reinterpret_cast<const float*>(window);
    float32x4_t low = vld1q_f32(weights), high = vld1q_f32(weights + 4);
    float32x4_t odd_low = vdupq_n_f32(0), odd_high = odd_low;
    weights += kTileChannels;
    for (const int32_t* jump = panel.jumps;; in += *jump++ / 4) {
        if (int blocks = panel.length / 4) {
            asm(R"(
            1:  vld1.32 {q0}, [%[in]]!
                vldmia %[weights]!, {q8-q15}
                pld [%[weights], #256]
                vmla.f32 %q[low], q8, d0[0]
                vmla.f32 %q[high], q9, d0[0]
                pld [%[weights], #288]
                vmla.f32 %q[odd_low], q10, d0[1]
                vmla.f32 %q[odd_high], q11, d0[1]
                pld [%[weights], #320]
                vmla.f32 %q[low], q12, d1[0]
                vmla.f32 %q[high], q13, d1[0]
                pld [%[weights], #352]
                vmla.f32 %q[odd_low], q14, d1[1]
                vmla.f32 %q[odd_high], q15, d1[1]
                subs %[blocks], #1
                bne 1b
                )"
                : [low] "+w"(low), [high] "+w"(high), [odd_low] "+w"(odd_low),
                  [odd_high] "+w"(odd_high), [in] "+&r"(in), [weights] "+&r"(weights),
                  [blocks] "+&r"(blocks)
                :
                : "q0", "q8", "q9", "q10", "q11", "q12", "q13", "q14", "q15", "cc", "memory");
        }
        for (int left = panel.length % 4; left > 0; --left, weights += kTileChannels) {
            const float32x4_t value = vld1q_dup_f32(in++);
            low = vmlaq_f32(low, vld1q_f32(weights), value);
            high = vmlaq_f32(high, vld1q_f32(weights + 4), value);
        }
        if (jump == panel.jumps_end) break;
    }
    vst1q_f32(out, panel.output->Clamp(vaddq_f32(low, odd_low)));
    vst1q_f32(out + 4, panel.output->Clamp(vaddq_f32(high, odd_high)));
}

}  // namespace

void MultiplyF32(const PanelF32& panel, const Tile* tiles, unsigned pixels, uint8_t* out,
                 int pitch) {
    const Tile* last = tiles + pixels / kTilePixels;
    if (last != tiles) MultiplyTiles(panel, tiles, last, out, pitch);
    out += (last - tiles) * kTilePixels * pitch;
    for (unsigned pixel = 0; pixel < pixels % kTilePixels; ++pixel, out += pitch) {
        MultiplyPixel(panel, last->windows[pixel], reinterpret_cast<float*>(out));
    }
}

}  // namespace armnn_deploy::kernels
