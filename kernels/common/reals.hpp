// A block of a tensor's elements as real numbers, whatever its type.
#pragma once

#include "floating.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {

constexpr int kBlock = 16;

struct Reals {
    template <class Function>
    [[gnu::always_inline]] Reals Map(Function function) const {
        return {function(a), function(b), function(c), function(d)};
    }
    template <class Function>
    [[gnu::always_inline]] Reals Map(const Reals& other, Function function) const {
        return {function(a, other.a), function(b, other.b), function(c, other.c),
                function(d, other.d)};
    }

    float32x4_t a, b, c, d;
};

inline Reals Scaled(int16x8_t low, int16x8_t high, float32x4_t scale) {
    const auto real = [scale](int16x4_t steps) {
        return vmulq_f32(vcvtq_f32_s32(vmovl_s16(steps)), scale);
    };
    return {real(vget_low_s16(low)), real(vget_high_s16(low)), real(vget_low_s16(high)),
            real(vget_high_s16(high))};
}

struct ReadF32 {
    static constexpr int kBytes = kBlock * sizeof(float);

    ReadF32() {}
    explicit ReadF32(const Tensor&) {}
    Reals operator()(const uint8_t* from) const {
        return {LoadFloats(from), LoadFloats(from + 16), LoadFloats(from + 32),
                LoadFloats(from + 48)};
    }
};

struct ReadQ8 {
    static constexpr int kBytes = kBlock;

    explicit ReadQ8(const Tensor& tensor)
        : flip(vdupq_n_s8(SignFlip(tensor))),
          zero(vdupq_n_s8(static_cast<int8_t>(SignedZero(tensor)))),
          scale(vdupq_n_f32(tensor.scale)) {}
    Reals operator()(const uint8_t* from) const {
        const int8x16_t bytes = LoadSigned(from, flip);
        return Scaled(vsubl_s8(vget_low_s8(bytes), vget_low_s8(zero)),
                      vsubl_s8(vget_high_s8(bytes), vget_high_s8(zero)), scale);
    }

    int8x16_t flip, zero;
    float32x4_t scale;
};

// The zero point of int16 is 0.
struct ReadQ16 {
    static constexpr int kBytes = kBlock * sizeof(int16_t);

    explicit ReadQ16(const Tensor& tensor) : scale(vdupq_n_f32(tensor.scale)) {}
    Reals operator()(const uint8_t* from) const {
        const auto* steps = reinterpret_cast<const int16_t*>(from);
        return Scaled(vld1q_s16(steps), vld1q_s16(steps + 8), scale);
    }

    float32x4_t scale;
};

struct WriteF32 {
    static constexpr int kBytes = ReadF32::kBytes;

    WriteF32() {}
    explicit WriteF32(const Layer&) {}
    void operator()(const Reals& reals, uint8_t* to) const {
        StoreFloats(to, reals.a);
        StoreFloats(to + 16, reals.b);
        StoreFloats(to + 32, reals.c);
        StoreFloats(to + 48, reals.d);
    }
};

struct WriteClampedF32 : WriteF32 {
    explicit WriteClampedF32(const Layer& layer) : WriteF32(layer), output(layer) {}
    void operator()(const Reals& reals, uint8_t* to) const {
        WriteF32::operator()(reals.Map([this](float32x4_t x) { return output.Clamp(x); }), to);
    }

    OutputF32 output;
};

// It clamps too.
struct WriteQ8 {
    static constexpr int kBytes = ReadQ8::kBytes;

    explicit WriteQ8(const Layer& layer)
        : output(layer), factor(vdupq_n_f32(1 / layer.output.scale)) {}
    void operator()(const Reals& reals, uint8_t* to) const {
        const auto steps = [this](float32x4_t x) { return Rounded(vmulq_f32(x, factor)); };
        StoreBytes(to,
                   output.ClampAndFlip(NarrowPair(output.Offset(steps(reals.a), steps(reals.b)),
                                                  output.Offset(steps(reals.c), steps(reals.d)))));
    }

    OutputQ8 output;
    float32x4_t factor;
};

struct WriteQ16 {
    static constexpr int kBytes = ReadQ16::kBytes;

    explicit WriteQ16(const Layer& layer) : factor(vdupq_n_f32(1 / layer.output.scale)) {}
    void operator()(const Reals& reals, uint8_t* to) const {
        const auto steps = [this](float32x4_t x) { return Rounded(vmulq_f32(x, factor)); };
        vst1q_s16(reinterpret_cast<int16_t*>(to), NarrowPair(steps(reals.a), steps(reals.b)));
        vst1q_s16(reinterpret_cast<int16_t*>(to) + 8, NarrowPair(steps(reals.c), steps(reals.d)));
    }

    float32x4_t factor;
};

}  // namespace armnn_deploy::kernels
