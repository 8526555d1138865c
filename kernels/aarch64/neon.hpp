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

inline float32x4_t SquareRoot(float32x4_t value) { return vsqrtq_f32(value); }

// Ties go away from zero.
inline int32x4_t Rounded(float32x4_t value) { return vcvtaq_s32_f32(value); }

inline int32_t Total(int32x4_t lanes) { return vaddvq_s32(lanes); }
inline float Total(float32x4_t lanes) { return vaddvq_f32(lanes); }
inline float Highest(float32x4_t lanes) { return vmaxvq_f32(lanes); }

inline int8x16_t NarrowPair(int16x8_t low, int16x8_t high) {
    return vqmovn_high_s16(vqmovn_s16(low), high);
}
inline int16x8_t NarrowPair(int32x4_t low, int32x4_t high) {
    return vqmovn_high_s32(vqmovn_s32(low), high);
}

// Replaces each of 16 bytes by its entry in the table, which stays in half of the registers.
class ByteTable {
public:
    explicit ByteTable(const uint8_t* entries)
        : a_(vld1q_u8_x4(entries)),
          b_(vld1q_u8_x4(entries + 64)),
          c_(vld1q_u8_x4(entries + 128)),
          d_(vld1q_u8_x4(entries + 192)) {}

    void LookUp(const uint8_t* in, uint8_t* out) const {
        const uint8x16_t at = vld1q_u8(in);
        uint8x16_t found = vqtbl4q_u8(a_, at);
        found = vqtbx4q_u8(found, b_, veorq_u8(at, vdupq_n_u8(64)));
        found = vqtbx4q_u8(found, c_, veorq_u8(at, vdupq_n_u8(128)));
        vst1q_u8(out, vqtbx4q_u8(found, d_, veorq_u8(at, vdupq_n_u8(192))));
    }

private:
    uint8x16x4_t a_, b_, c_, d_;
};

inline float32x4_t LoadAndAdvance(const float*& at, int64_t bytes) {
    float32x4_t value;
    asm volatile("ld1 {%0.4s}, [%1], %2" : "=w"(value), "+r"(at) : "r"(bytes) : "memory");
    return value;
}
inline void StoreAndAdvance(float*& at, int64_t bytes, float32x4_t value) {
    asm volatile("st1 {%1.4s}, [%0], %2" : "+r"(at) : "w"(value), "r"(bytes) : "memory");
}

}  // namespace armnn_deploy::kernels
