// Functions of one value. With 8 bits there are only 256 answers, so they are looked up.
#include <cmath>

#include "elementwise.hpp"

namespace armnn_deploy::kernels {
namespace {

float Evaluate(const Layer& layer, float x) {
    switch (layer.curve) {
        case Curve::kLogistic:
            return 1 / (1 + std::exp(-x));
        case Curve::kTanh:
            return 2 / (1 + std::exp(-2 * x)) - 1;
        case Curve::kHardSwish:
            return x * std::clamp(x + 3, 0.0f, 6.0f) / 6;
        case Curve::kLeaky:
            return x < 0 ? x * layer.factor : x;
        case Curve::kAbs:
            return std::abs(x);
        case Curve::kNegate:
            return -x;
        case Curve::kSqrt:
            return x > 0 ? std::sqrt(x) : 0;
        case Curve::kRsqrt:
            return x > 0 ? 1 / std::sqrt(x) : HUGE_VALF;
        case Curve::kElu:
            return x < 0 ? (std::exp(x) - 1) * layer.factor : x;
        default:
            return std::exp(x);
    }
}

class Lookup final : public Elementwise {
public:
    explicit Lookup(const Layer& layer) : Elementwise(layer, 32) {
        const int8_t flip = SignFlip(layer.input);
        for (int value = -128; value < 128; ++value) {
            const float x = layer.input.scale * static_cast<float>(value - SignedZero(layer.input));
            entries_[static_cast<uint8_t>(value ^ flip)] =
                static_cast<uint8_t>(QuantizeSigned(Evaluate(layer, x), layer.output) ^ flip);
        }
    }

private:
    void RunBlocks(const uint8_t* in, const uint8_t*, uint8_t* out, int count) const override {
        const ByteTable table(entries_);
        for (intptr_t at = 0; at != count * kBlock; at += kBlock) table.LookUp(in + at, out + at);
    }

    uint8_t entries_[256];
};

using Vector = float32x4_t;

// With e = exp(-|x|), which cannot overflow, it is 1 / (1 + e) or, below zero, e / (1 + e).
struct Logistic : FunctionOf<1, 100> {
    Vector operator()(Vector x, Vector) const {
        const Vector e = PowerOfTwo(Times(vabsq_f32(x), -kLog2OfE)).Value(), one = vdupq_n_f32(1);
        return Divide(vbslq_f32(vcltq_f32(x, vdupq_n_f32(0)), e, one), vaddq_f32(e, one));
    }
};
// With m = exp(-2|x|) - 1, it is m / (m + 2) with the sign of x.
struct Tanh : FunctionOf<1, 100> {
    Vector operator()(Vector x, Vector) const {
        const Vector m = PowerOfTwo(Times(vabsq_f32(x), -2 * kLog2OfE)).LessOne();
        return vbslq_f32(vdupq_n_u32(0x80000000), x, Divide(m, vaddq_f32(m, vdupq_n_f32(2))));
    }
};
struct HardSwish : FunctionOf<1, 20> {
    Vector operator()(Vector x, Vector) const {
        const Vector gate = vaddq_f32(Times(x, 1.0f / 6), vdupq_n_f32(0.5f));
        return vmulq_f32(x, vminq_f32(vmaxq_f32(gate, vdupq_n_f32(0)), vdupq_n_f32(1)));
    }
};
struct Leaky : FunctionOf<1, 12> {
    Vector operator()(Vector x, Vector slope) const { return ScaledBelowZero(x, slope); }
};
struct Abs : FunctionOf<1, 4> {
    Vector operator()(Vector x, Vector) const { return vabsq_f32(x); }
};
struct Negate : FunctionOf<1, 4> {
    Vector operator()(Vector x, Vector) const { return vnegq_f32(x); }
};
struct Sqrt : FunctionOf<1, 48> {
    Vector operator()(Vector x, Vector) const { return SquareRoot(x); }
};
struct Rsqrt : FunctionOf<1, 96> {
    Vector operator()(Vector x, Vector) const { return vdupq_n_f32(1) / SquareRoot(x); }
};

template <class Function>
std::unique_ptr<Kernel> Applying(const Layer& layer) {
    return MakeInReals<ReadF32, Function, WriteF32>(layer);
}

}  // namespace

std::unique_ptr<Kernel> MakeCurveQ8(const Layer& layer) { return std::make_unique<Lookup>(layer); }

std::unique_ptr<Kernel> MakeCurveF32(const Layer& layer) {
    switch (layer.curve) {
        case Curve::kLogistic:
            return Applying<Logistic>(layer);
        case Curve::kTanh:
            return Applying<Tanh>(layer);
        case Curve::kHardSwish:
            return Applying<HardSwish>(layer);
        case Curve::kLeaky:
            return Applying<Leaky>(layer);
        case Curve::kAbs:
            return Applying<Abs>(layer);
        case Curve::kNegate:
            return Applying<Negate>(layer);
        case Curve::kSqrt:
            return Applying<Sqrt>(layer);
        default:
            return Applying<Rsqrt>(layer);
    }
}

}  // namespace armnn_deploy::kernels
