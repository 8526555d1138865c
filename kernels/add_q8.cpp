// 8-bit addition: both inputs, scaled to the output's steps, meet in one 32-bit fixed-point sum.
#include <cmath>

#include "elementwise.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

// A 32-bit multiply takes the Cortex-A9 four cycles and a 16-bit one takes one, so each factor of
// 22 bits is applied in two parts: input * low + (input << 7) * high.
class AddQ8 {
public:
    static constexpr int kInputs = 2, kBytes = 16, kCost = 70;

    explicit AddQ8(const Layer& layer) : output_(layer) {
        const double first = double{layer.input.scale} / layer.output.scale;
        const double second = double{layer.operand.scale} / layer.output.scale;
        int exponent;
        std::frexp(std::max(first, second), &exponent);
        const int shift = std::min(kFactorBits - exponent, 31);
        const auto whole = [shift](double factor) {
            return std::min<int>(std::lround(std::ldexp(factor, shift)), (1 << kFactorBits) - 1);
        };
        const int a = whole(first), b = whole(second);
        const int16_t parts[] = {int16_t(a % 128), int16_t(a / 128), int16_t(b % 128),
                                 int16_t(b / 128)};
        factors_ = vld1_s16(parts);
        shift_ = vdupq_n_s32(-shift);
        zeros_[0] = vdup_n_s8(static_cast<int8_t>(SignedZero(layer.input)));
        zeros_[1] = vdup_n_s8(static_cast<int8_t>(SignedZero(layer.operand)));
    }

    void operator()(const uint8_t* a, const uint8_t* b, uint8_t* out) const {
        const int8x16_t x = LoadSigned(a, output_.flip), y = LoadSigned(b, output_.flip);
        const int8x16_t sum =
            vcombine_s8(Sum(vget_low_s8(x), vget_low_s8(y)), Sum(vget_high_s8(x), vget_high_s8(y)));
        StoreBytes(out, output_.ClampAndFlip(sum));
    }

private:
    static constexpr int kFactorBits = 22;

    int8x8_t Sum(int8x8_t a, int8x8_t b) const {
        const int16x8_t x = vsubl_s8(a, zeros_[0]), y = vsubl_s8(b, zeros_[1]);
        const int16x8_t big_x = vshlq_n_s16(x, 7), big_y = vshlq_n_s16(y, 7);
        const auto half = [&](auto take) {
            int32x4_t sum = vmull_lane_s16(take(x), factors_, 0);
            sum = vmlal_lane_s16(sum, take(big_x), factors_, 1);
            sum = vmlal_lane_s16(sum, take(y), factors_, 2);
            sum = vmlal_lane_s16(sum, take(big_y), factors_, 3);
            return vrshlq_s32(vsraq_n_s32(sum, sum, 31), shift_);  // ties go away from zero
        };
        return output_.Narrow(half([](int16x8_t all) { return vget_low_s16(all); }),
                              half([](int16x8_t all) { return vget_high_s16(all); }));
    }

    OutputQ8 output_;
    int16x4_t factors_;
    int32x4_t shift_;
    int8x8_t zeros_[2];
};

}  // namespace

std::unique_ptr<Kernel> MakeAddQ8(const Layer& layer) {
    return std::make_unique<Elementwise<AddQ8>>(layer);
}

}  // namespace armnn_deploy::kernels
