// 8-bit arithmetic, rounded as LiteRT's reference kernels round it.
// All of it is signed: a uint8 value becomes an int8 one, 128 lower, when its top bit is flipped.
#pragma once

#include "neon.hpp"
#include "tile.hpp"

namespace armnn_deploy::kernels {

inline int8_t SignFlip(const Tensor& tensor) { return tensor.type == Type::kUint8 ? -128 : 0; }
inline int SignedZero(const Tensor& tensor) { return tensor.zero_point + SignFlip(tensor); }

int QuantizeSigned(float real, const Tensor& tensor);

inline int8x16_t LoadSigned(const uint8_t* from, int8x16_t flip) {
    return veorq_s8(vreinterpretq_s8_u8(vld1q_u8(from)), flip);
}
inline void StoreBytes(uint8_t* to, int8x16_t value) { vst1q_u8(to, vreinterpretq_u8_s8(value)); }

// Of `count` bytes, each taken as an int8 once it is flipped.
inline int32_t SumOfBytes(const uint8_t* from, int count, int8_t flip = 0) {
    const uint8_t* end = from + count;
    int32x4_t sums = vdupq_n_s32(0);
    for (; end - from >= 16; from += 16) {
        sums = vpadalq_s16(sums, vpaddlq_s8(LoadSigned(from, vdupq_n_s8(flip))));
    }
    if (end - from >= 8) {
        const int8x8_t bytes = veor_s8(vreinterpret_s8_u8(vld1_u8(from)), vdup_n_s8(flip));
        sums = vaddw_s16(sums, vpaddl_s8(bytes));
        from += 8;
    }
    int32_t sum = Total(sums);
    while (from < end) sum += static_cast<int8_t>(*from++ ^ flip);
    return sum;
}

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

// How sums become a layer's output. The assembly reads the members in this order.
struct OutputQ8 {
    // Steps that most layers can skip.
    enum Steps : uint32_t { kShiftLeft = 1, kNegativeTies = 2, kClampAndFlip = 4 };

    explicit OutputQ8(const Layer& layer);

    // Writes the multipliers, then the shifts, of the 8 channels from `first` on.
    void PackFactors(const Layer& layer, int first, Line<int32_t>* lines);

    // Adds the zero point to 8 numbers of steps.
    int16x8_t Offset(int32x4_t low, int32x4_t high) const {
        return vqaddq_s16(NarrowPair(low, high), zero_point);
    }

    int8x16_t ClampAndFlip(int8x16_t bytes) const {
        return veorq_s8(vminq_s8(vmaxq_s8(bytes, min), max), flip);
    }

    int16x8_t zero_point;
    int8x16_t min, max, flip;
    uint32_t steps;
};
static_assert(offsetof(OutputQ8, steps) == 64);

}  // namespace armnn_deploy::kernels
