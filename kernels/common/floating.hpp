// How float sums become a layer's output.
#pragma once

#include "neon.hpp"
#include "tile.hpp"

namespace armnn_deploy::kernels {

inline float32x4_t LoadFloats(const uint8_t* from) {
    return vld1q_f32(reinterpret_cast<const float*>(from));
}
inline void StoreFloats(uint8_t* to, float32x4_t value) {
    vst1q_f32(reinterpret_cast<float*>(to), value);
}

// With vmlaq_n_f32 and its kin, GCC moves the factor from a core register at every use.
inline float32x4_t Times(float32x4_t value, float factor) {
    return vmulq_f32(value, vdupq_n_f32(factor));
}
inline float32x4_t AddTimes(float32x4_t sum, float32x4_t value, float factor) {
    return MultiplyAdd(sum, value, vdupq_n_f32(factor));
}

constexpr float kLog2OfE = 1.44269504f;

// 2^x for x <= 0, as 2^n * 2^f with a whole n and |f| <= 1/2. It is 0 from -127 down.
inline float32x4_t PowerOfTwo(float32x4_t x) {
    x = vmaxq_f32(x, vdupq_n_f32(-127));
    const int32x4_t n = vcvtq_s32_f32(vsubq_f32(x, vdupq_n_f32(0.5f)));
    const float32x4_t f = vsubq_f32(x, vcvtq_f32_s32(n));
    // Taylor's series, whose terms are ln(2)^k / k!, is within 2e-7 by the sixth.
    float32x4_t series = AddTimes(vdupq_n_f32(1.33335581e-3f), f, 1.54035304e-4f);
    series = MultiplyAdd(vdupq_n_f32(9.61812911e-3f), series, f);
    series = MultiplyAdd(vdupq_n_f32(5.55041087e-2f), series, f);
    series = MultiplyAdd(vdupq_n_f32(2.40226507e-1f), series, f);
    series = MultiplyAdd(vdupq_n_f32(6.93147181e-1f), series, f);
    series = MultiplyAdd(vdupq_n_f32(1), series, f);
    const int32x4_t exponent = vshlq_n_s32(vaddq_s32(n, vdupq_n_s32(127)), 23);
    return vmulq_f32(series, vreinterpretq_f32_s32(exponent));
}

// The assembly reads the members in this order.
struct OutputF32 {
    enum Steps : uint32_t { kLowerBound = 1, kUpperBound = 2 };

    explicit OutputF32(const Layer& layer)
        : min(vdupq_n_f32(layer.min)), max(vdupq_n_f32(layer.max)) {
        if (layer.min > std::numeric_limits<float>::lowest()) steps |= kLowerBound;
        if (layer.max < std::numeric_limits<float>::max()) steps |= kUpperBound;
    }

    float32x4_t Clamp(float32x4_t value) const { return vminq_f32(vmaxq_f32(value, min), max); }

    float32x4_t min, max;
    uint32_t steps = 0;
};
static_assert(offsetof(OutputF32, steps) == 32);

}  // namespace armnn_deploy::kernels
