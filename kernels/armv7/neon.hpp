// What common/ needs spelt for armv7.
#pragma once

#include <arm_neon.h>

namespace armnn_deploy::kernels {

// How many of a channel's 8-bit weights lie side by side in a line.
constexpr int kNeighbours = 2;

inline float32x4_t MultiplyAdd(float32x4_t sum, float32x4_t a, float32x4_t b) {
    return vmlaq_f32(sum, a, b);
}

// For a divisor whose inverse is a normal number.
inline float32x4_t Divide(float32x4_t value, float32x4_t divisor) {
    float32x4_t inverse = vrecpeq_f32(divisor);
    inverse = vmulq_f32(inverse, vrecpsq_f32(divisor, inverse));
    inverse = vmulq_f32(inverse, vrecpsq_f32(divisor, inverse));
    return vmulq_f32(value, inverse);
}

inline int16x8_t NarrowPair(int32x4_t low, int32x4_t high) {
    int16x8_t halves;  // vcombine_s16 would cost a move
    asm("vqmovn.s32 %e0, %q1\n vqmovn.s32 %f0, %q2" : "=&w"(halves) : "w"(low), "w"(high));
    return halves;
}

// Left to itself, GCC works out every address in advance and keeps them on the stack.
inline float32x4_t LoadAndAdvance(const float*& at, int bytes) {
    float32x4_t value;
    asm volatile("vld1.32 {%q0}, [%1], %2" : "=w"(value), "+r"(at) : "r"(bytes) : "memory");
    return value;
}
inline void StoreAndAdvance(float*& at, int bytes, float32x4_t value) {
    asm volatile("vst1.32 {%q1}, [%0], %2" : "+r"(at) : "w"(value), "r"(bytes) : "memory");
}

}  // namespace armnn_deploy::kernels
