// 8-bit addition: both inputs, scaled to the output's steps, meet in one 32-bit fixed-point sum.
#include <cmath>

#include "elementwise.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

// A 32-bit multiply takes the Cortex-A9 four cycles and a 16-bit one takes one, so each factor of
// 22 bits is applied in two parts: input * low + (input << 7) * high.
template <bool kSigned>
class AddQ8 {
public:
    static constexpr int kInputs = 2, kCost = 70;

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
        const int a = whole(first), b = whole(second);
        const int16_t parts[] = {int16_t(a % 128), int16_t(a / 128), int16_t(b % 128),
                                 int16_t(b / 128)};
        factors_ = vld1_s16(parts);
        shift_ = vdupq_n_s32(-shift);
        zeros_[0] = vdup_n_u8(static_cast<uint8_t>(layer.input.zero_point));
        zeros_[1] = vdup_n_u8(static_cast<uint8_t>(layer.operand.zero_point));
    }

    void operator()(const uint8_t* a, const uint8_t* b, uint8_t* out) const {
        const uint8x16_t x = vld1q_u8(a), y = vld1q_u8(b);
        const int8x16_t sum =
            vcombine_s8(Sum(vget_low_u8(x), vget_low_u8(y)), Sum(vget_high_u8(x), vget_high_u8(y)));
        StoreBytes(out, output_.ClampAndFlip(sum));
    }

private:
    static constexpr int kFactorBits = 22;

    static int16x8_t Centred(uint8x8_t bytes, uint8x8_t zero) {
        return kSigned ? vsubl_s8(vreinterpret_s8_u8(bytes), vreinterpret_s8_u8(zero))
                       : vreinterpretq_s16_u16(vsubl_u8(bytes, zero));
    }

    int8x8_t Sum(uint8x8_t a, uint8x8_t b) const {
        const int16x8_t x = Centred(a, zeros_[0]), y = Centred(b, zeros_[1]);
        const int16x8_t big_x = vshlq_n_s16(x, 7), big_y = vshlq_n_s16(y, 7);
        const auto half = [&](auto take) {
            int32x4_t sum = vmull_lane_s16(take(x), factors_, 0);
            sum = vmlal_lane_s16(sum, take(big_x), factors_, 1);
            sum = vmlal_lane_s16(sum, take(y), factors_, 2);
            sum = vmlal_lane_s16(sum, take(big_y), factors_, 3);
            return vrshlq_s32(sum, shift_);
        };
        return output_.Narrow(half([](int16x8_t all) { return vget_low_s16(all); }),
                              half([](int16x8_t all) { return vget_high_s16(all); }));
    }

    OutputQ8 output_;
    int16x4_t factors_;
    int32x4_t shift_;
    uint8x8_t zeros_[2];
};

}  // namespace

std::unique_ptr<Kernel> MakeAddQ8(const Layer& layer) {
    if (layer.input.type == Type::kInt8) return std::make_unique<Elementwise<AddQ8<true>>>(layer);
    return std::make_unique<Elementwise<AddQ8<false>>>(layer);
}

}  // namespace armnn_deploy::kernels
