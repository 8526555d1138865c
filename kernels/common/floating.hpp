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

inline float32x4_t ScaledBelowZero(float32x4_t x, float32x4_t factor) {
    return vbslq_f32(vcltq_f32(x, vdupq_n_f32(0)), vmulq_f32(x, factor), x);
}

constexpr float kLog2OfE = 1.44269504f;

// 2^x for x <= 0, as 2^n * 2^f with a whole n and |f| <= 1/2. It is 0 from -127 down.
class PowerOfTwo {
public:
    explicit PowerOfTwo(float32x4_t x) {
        x = vmaxq_f32(x, vdupq_n_f32(-127));
        // The sum has no bits for a fraction, and its lowest ones are the exponent of 2^n.
        const float32x4_t rounder = vdupq_n_f32(0x1.8p23f + 127);
        float32x4_t n = vaddq_f32(x, rounder);
        asm("" : "+w"(n));  // under -ffast-math it would cancel
        whole_ = vreinterpretq_f32_s32(vshlq_n_s32(vreinterpretq_s32_f32(n), 23));
        const float32x4_t f = vsubq_f32(x, vsubq_f32(n, rounder));
        // A minimax fit to (2^f - 1) / f, within 5e-7 of it.
        series_ = AddTimes(vdupq_n_f32(9.66624559e-3f), f, 1.33335387e-3f);
        series_ = MultiplyAdd(vdupq_n_f32(5.55050021e-2f), series_, f);
        series_ = MultiplyAdd(vdupq_n_f32(2.40223513e-1f), series_, f);
        series_ = MultiplyAdd(vdupq_n_f32(6.93147144e-1f), series_, f);
        part_ = vmulq_f32(whole_, f);
    }

    float32x4_t Value() const { return MultiplyAdd(whole_, part_, series_); }
    // With all its digits where x is near 0.
    float32x4_t LessOne() const {
        return MultiplyAdd(vsubq_f32(whole_, vdupq_n_f32(1)), part_, series_);
    }

private:
    float32x4_t whole_, part_, series_;
};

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
