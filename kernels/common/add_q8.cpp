// 8-bit addition and subtraction: both inputs, scaled to the output's steps, meet in one 32-bit
// fixed-point sum.
#include <cmath>

#include "elementwise.hpp"

namespace armnn_deploy::kernels {
namespace {

// A 32-bit multiply takes the Cortex-A9 four cycles and a narrower one takes one, so each factor of
// 22 bits is applied in two parts: input * low + (input << 7) * high.
class AddQ8 {
public:
    static constexpr int kInBytes = kBlock, kOutBytes = kBlock, kCost = 42;

    explicit AddQ8(const Layer& layer) : output_(layer) {
        const double first = double{layer.input.scale} / layer.output.scale;
        const double second = double{layer.operand.scale} / layer.output.scale;
        int exponent;
        std::frexp(std::max(first, second), &exponent);
        const int shift = std::min(kFactorBits - exponent, 31);
        // Never exact, but a little too large: that sends ties away from zero.
        const auto whole = [shift](double factor) {
            return std::min(static_cast<int>(std::ldexp(factor, shift)) + 1,
                            (1 << kFactorBits) - 1);
        };
        const int a = whole(first),
                  b = layer.operation == Operation::kSub ? -whole(second) : whole(second);
        low_a_ = vdupq_n_s8(a % 128);
        low_b_ = vdupq_n_s8(b % 128);
        high_a_ = vdupq_n_s16(a / 128);
        high_b_ = vdupq_n_s16(b / 128);
        start_ = vdupq_n_s32(-a * SignedZero(layer.input) - b * SignedZero(layer.operand));
        shift_ = vdupq_n_s32(-shift);
    }

    void operator()(const uint8_t* a, const uint8_t* b, uint8_t* out) const {
        const int8x16_t x = LoadSigned(a, output_.flip), y = LoadSigned(b, output_.flip);
        const int16x8_t low = vmlal_s8(vmull_s8(vget_low_s8(x), vget_low_s8(low_a_)),
                                       vget_low_s8(y), vget_low_s8(low_b_));
        const int16x8_t high = vmlal_s8(vmull_s8(vget_high_s8(x), vget_high_s8(low_a_)),
                                        vget_high_s8(y), vget_high_s8(low_b_));
        StoreBytes(out,
                   output_.ClampAndFlip(NarrowPair(Sum(low, vget_low_s8(x), vget_low_s8(y)),
                                                   Sum(high, vget_high_s8(x), vget_high_s8(y)))));
    }

private:
    static constexpr int kFactorBits = 22;

    int16x8_t Sum(int16x8_t small, int8x8_t a, int8x8_t b) const {
        const int16x8_t big_a = vshll_n_s8(a, 7), big_b = vshll_n_s8(b, 7);
        const auto sum = [&](auto half) {
            const int32x4_t some =
                vmlal_s16(vaddw_s16(start_, half(small)), half(big_a), half(high_a_));
            return vrshlq_s32(vmlal_s16(some, half(big_b), half(high_b_)), shift_);
        };
        return output_.Offset(sum([](int16x8_t all) { return vget_low_s16(all); }),
                              sum([](int16x8_t all) { return vget_high_s16(all); }));
    }

    OutputQ8 output_;
    int8x16_t low_a_, low_b_;
    int16x8_t high_a_, high_b_;
    int32x4_t start_, shift_;
};

}  // namespace

std::unique_ptr<Kernel> MakeAddQ8(const Layer& layer) {
    return WithBroadcasting(layer, std::make_unique<Stepping<AddQ8>>(layer));
}

}  // namespace armnn_deploy::kernels
