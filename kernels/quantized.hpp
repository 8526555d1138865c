// 8-bit arithmetic, rounded as LiteRT's reference kernels round it.
// All of it is signed: a uint8 value becomes an int8 one, 128 lower, when its top bit is flipped.
#pragma once

#include <arm_neon.h>

#include "tile.hpp"

namespace armnn_deploy::kernels {

inline int8_t SignFlip(const Tensor& tensor) { return tensor.type == Type::kUint8 ? -128 : 0; }
inline int SignedZero(const Tensor& tensor) { return tensor.zero_point + SignFlip(tensor); }

int QuantizeSigned(float real, const Tensor& tensor);

inline int8x16_t LoadSigned(const uint8_t* from, int8x16_t flip) {
    return veorq_s8(vreinterpretq_s8_u8(vld1q_u8(from)), flip);
}
inline void StoreBytes(uint8_t* to, int8x16_t value) { vst1q_u8(to, vreinterpretq_u8_s8(value)); }

// The factor multiplier * 2^(shift - 31).
struct FixedPoint {
    explicit FixedPoint(double factor);

    int32_t multiplier = 0;
    int shift = 0;
};

inline int32x4_t Rescale(int32x4_t value, int32x4_t multiplier, int32x4_t shift) {
    const int32x4_t left = vmaxq_s32(shift, vdupq_n_s32(0)), right = vsubq_s32(shift, left);
    value = vqrdmulhq_s32(vqshlq_s32(value, left), multiplier);
    // VRSHL rounds ties up. Taking one from a negative value sends them away from zero.
    return vrshlq_s32(vsraq_n_s32(value, vandq_s32(value, right), 31), right);
}

// How sums become a layer's output. finish_tile_q8 reads the members in this order.
struct OutputQ8 {
    // Steps that most layers can skip.
    enum Steps : uint32_t { kShiftLeft = 1, kNegativeTies = 2, kClampAndFlip = 4 };

    explicit OutputQ8(const Layer& layer);

    // Writes the multipliers, then the shifts, of the 8 channels from `first` on.
    void PackFactors(const Layer& layer, int first, Line<int32_t>* lines);

    int8x8_t Narrow(int32x4_t low, int32x4_t high) const {
        int16x8_t halves;  // vcombine_s16 would cost a move
        asm("vqmovn.s32 %e0, %q1\n vqmovn.s32 %f0, %q2" : "=&w"(halves) : "w"(low), "w"(high));
        return vqmovn_s16(vqaddq_s16(halves, zero_point));
    }

    int8x16_t ClampAndFlip(int8x16_t bytes) const {
        return veorq_s8(vminq_s8(vmaxq_s8(bytes, min), max), flip);
    }

    int16x8_t zero_point;
    int8x16_t min, max, flip;
    uint32_t steps;
};
static_assert(offsetof(OutputQ8, steps) == 64);

// Turns the tile's sums into bytes: pixel 0 in d0, up to pixel 3 in d3. `factors` points at what
// PackFactors wrote and moves past it. `output` points at an OutputQ8. `steps` is overwritten.
asm(R"(
@ Rescale() for four sums: the way for factors of a half or more.
.macro rescale_in_full multiplier, shift, sums:vararg
    vmov.i32 q4, #0
    vmax.s32 q4, q4, \shift
    vsub.s32 \shift, \shift, q4
    .irp sum, \sums
        vqshl.s32 \sum, \sum, q4
        vqrdmulh.s32 \sum, \sum, \multiplier
        vand q5, \sum, \shift
        vsra.s32 \sum, q5, #31
    .endr
.endm

.macro finish_tile_q8 factors, output, steps
    ldr \steps, [\output, #64]
    vld1.32 {q0, q1}, [\factors:128]!
    vld1.32 {q2, q3}, [\factors:128]!
    tst \steps, #1                          @ kShiftLeft
    beq 81f
    rescale_in_full q0, q2, q8, q10, q12, q14
    rescale_in_full q1, q3, q9, q11, q13, q15
    b 82f
81: each_sum vqrdmulh.s32, q0, q1
    tst \steps, #2                          @ kNegativeTies
    beq 82f
    .irp sum, q8, q9, q10, q11, q12, q13, q14, q15
        vsra.s32 \sum, \sum, #31
    .endr
82: each_sum vrshl.s32, q2, q3
    vldmia \output, {q4-q7}
    vqmovn.s32 d0, q8
    vqmovn.s32 d1, q9
    vqmovn.s32 d2, q10
    vqmovn.s32 d3, q11
    vqmovn.s32 d4, q12
    vqmovn.s32 d5, q13
    vqmovn.s32 d6, q14
    vqmovn.s32 d7, q15
    .irp pixel, 0, 1, 2, 3
        vqadd.s16 q\pixel, q\pixel, q4
    .endr
    .irp pixel, 0, 1, 2, 3
        vqmovn.s16 d\pixel, q\pixel
    .endr
    tst \steps, #4                          @ kClampAndFlip
    beq 83f
    vmax.s8 q0, q0, q5
    vmax.s8 q1, q1, q5
    vmin.s8 q0, q0, q6
    vmin.s8 q1, q1, q6
    veor q0, q0, q7
    veor q1, q1, q7
83:
.endm
)");

}  // namespace armnn_deploy::kernels
