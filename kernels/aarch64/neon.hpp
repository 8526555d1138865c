// What common/ needs spelt for aarch64.
#pragma once

#include <arm_neon.h>

namespace armnn_deploy::kernels {

// How many of a channel's 8-bit weights lie side by side in a line.
#if defined(__ARM_FEATURE_DOTPROD)
constexpr int kNeighbours = 4;
#else
constexpr int kNeighbours = 2;
#endif

inline float32x4_t MultiplyAdd(float32x4_t sum, float32x4_t a, float32x4_t b) {
    return vfmaq_f32(sum, a, b);
}

inline float32x4_t Divide(float32x4_t value, float32x4_t divisor) {
    return vdivq_f32(value, divisor);
}

inline int16x8_t NarrowPair(int32x4_t low, int32x4_t high) {
    return vqmovn_high_s32(vqmovn_s32(low), high);
}

inline float32x4_t LoadAndAdvance(const float*& at, int64_t bytes) {
    float32x4_t value;
    asm volatile("ld1 {%0.4s}, [%1], %2" : "=w"(value), "+r"(at) : "r"(bytes) : "memory");
    return value;
}
inline void StoreAndAdvance(float*& at, int64_t bytes, float32x4_t value) {
    asm volatile("st1 {%1.4s}, [%0], %2" : "+r"(at) : "w"(value), "r"(bytes) : "memory");
}

}  // namespace armnn_deploy::kernels
