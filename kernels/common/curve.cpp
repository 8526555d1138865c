// Activations that are not a clamp. With 8 bits there are only 256 answers, so they are looked up.
#include <cmath>

#include "elementwise.hpp"
#include "floating.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

float Evaluate(Curve curve, float x) {
    if (curve == Curve::kHardSwish) return x * std::clamp(x + 3, 0.0f, 6.0f) / 6;
    if (curve == Curve::kLogistic) return 1 / (1 + std::exp(-x));
    return 2 / (1 + std::exp(-2 * x)) - 1;
}

// VTBL reaches only 32 bytes at a time: eight of them take longer than the integer unit does.
struct Lookup {
    static constexpr int kInputs = 1, kCost = 100;

    explicit Lookup(const Layer& layer) {
        const int8_t flip = SignFlip(layer.input);
        for (int value = -128; value < 128; ++value) {
            const float x = layer.input.scale * static_cast<float>(value - SignedZero(layer.input));
            table[static_cast<uint8_t>(value ^ flip)] =
                static_cast<uint8_t>(QuantizeSigned(Evaluate(layer.curve, x), layer.output) ^ flip);
        }
    }

    void operator()(const uint8_t* in, const uint8_t*, uint8_t* out) const {
#pragma GCC unroll 4
        for (int at = 0; at < 16; at += 4) {
            const uint8_t a = in[at], b = in[at + 1], c = in[at + 2], d = in[at + 3];
            out[at] = table[a];
            out[at + 1] = table[b];
            out[at + 2] = table[c];
            out[at + 3] = table[d];
        }
    }

    uint8_t table[256];
};

struct HardSwishF32 {
    static constexpr int kInputs = 1, kCost = 20;

    explicit HardSwishF32(const Layer&) {}

    void operator()(const uint8_t* in, const uint8_t*, uint8_t* out) const {
        const float32x4_t x = LoadFloats(in);
        const float32x4_t gate = vaddq_f32(Times(x, 1.0f / 6), vdupq_n_f32(0.5f));
        StoreFloats(out, vmulq_f32(x, vminq_f32(vmaxq_f32(gate, vdupq_n_f32(0)), vdupq_n_f32(1))));
    }
};

struct LogisticF32 {
    static constexpr int kInputs = 1, kCost = 70;

    explicit LogisticF32(const Layer&) {}

    // With e = exp(-|x|), which cannot overflow, it is 1 / (1 + e) or, below zero, e / (1 + e).
    void operator()(const uint8_t* in, const uint8_t*, uint8_t* out) const {
        const float32x4_t x = LoadFloats(in), e = PowerOfTwo(Times(vabsq_f32(x), -kLog2OfE));
        const float32x4_t one = vdupq_n_f32(1),
                          top = vbslq_f32(vcltq_f32(x, vdupq_n_f32(0)), e, one);
        StoreFloats(out, Divide(top, vaddq_f32(e, one)));
    }
};

}  // namespace

std::unique_ptr<Kernel> MakeCurveQ8(const Layer& layer) {
    return std::make_unique<Elementwise<Lookup>>(layer);
}

std::unique_ptr<Kernel> MakeCurveF32(const Layer& layer) {
    if (layer.curve == Curve::kLogistic) return std::make_unique<Elementwise<LogisticF32>>(layer);
    return std::make_unique<Elementwise<HardSwishF32>>(layer);
}

}  // namespace armnn_deploy::kernels
