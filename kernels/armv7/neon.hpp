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

// NEON only estimates a root, and VFP gives it exactly.
inline float32x4_t SquareRoot(float32x4_t value) {
    const auto root = [](float lane) {
        asm("vsqrt.f32 %0, %0" : "+t"(lane));
        return lane;
    };
    return float32x4_t{root(value[0]), root(value[1]), root(value[2]), root(value[3])};
}

// Ties go away from zero.
inline int32x4_t Rounded(float32x4_t value) {
    const float32x4_t half = vbslq_f32(vdupq_n_u32(0x80000000), value, vdupq_n_f32(0.5f));
    return vcvtq_s32_f32(vaddq_f32(value, half));
}

inline int32_t Total(int32x4_t lanes) {
    const int32x2_t pair = vadd_s32(vget_low_s32(lanes), vget_high_s32(lanes));
    return vget_lane_s32(vpadd_s32(pair, pair), 0);
}
inline float Total(float32x4_t lanes) {
    const float32x2_t pair = vadd_f32(vget_low_f32(lanes), vget_high_f32(lanes));
    return vget_lane_f32(vpadd_f32(pair, pair), 0);
}
inline float Highest(float32x4_t lanes) {
    const float32x2_t pair = vmax_f32(vget_low_f32(lanes), vget_high_f32(lanes));
    return vget_lane_f32(vpmax_f32(pair, pair), 0);
}

inline int8x16_t NarrowPair(int16x8_t low, int16x8_t high) {
    return vcombine_s8(vqmovn_s16(low), vqmovn_s16(high));
}
inline int16x8_t NarrowPair(int32x4_t low, int32x4_t high) {
    int16x8_t halves;  // vcombine_s16 would cost a move
    asm("vqmovn.s32 %e0, %q1\n vqmovn.s32 %f0, %q2" : "=&w"(halves) : "w"(low), "w"(high));
    return halves;
}

// Replaces each of 16 bytes by its entry in the table. VTBL reaches only 32 bytes at a time: eight
// of them take longer than the integer unit does.
class ByteTable {
public:
    explicit ByteTable(const uint8_t* entries) : entries_(entries) {}

    void LookUp(const uint8_t* in, uint8_t* out) const {
#pragma GCC unroll 4
        for (int at = 0; at < 16; at += 4) {
            const uint8_t a = in[at], b = in[at + 1], c = in[at + 2], d = in[at + 3];
            out[at] = entries_[a];
            out[at + 1] = entries_[b];
            out[at + 2] = entries_[c];
            out[at + 3] = entries_[d];
        }
    }

private:
    const uint8_t* entries_;
};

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
