// 8-bit addition: both inputs, scaled to the output's steps, meet in one 32-bit fixed-point sum.
#include <cmath>

#include "elementwise.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

// A 32-bit multiply takes the Cortex-A9 four cycles and a narrower one takes one, so each factor of
// 22 bits is applied in two parts: input * low + (input << 7) * high.
template <bool kSigned>
class AddQ8 {
public:
    static constexpr int kInputs = 2, kCost = 84;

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
        low_a_ = vdup_n_u8(a % 128);
        low_b_ = vdup_n_u8(b % 128);
        high_ = vset_lane_s16(b / 128, vdup_n_s16(a / 128), 1);
        start_ = vdupq_n_s32(-a * layer.input.zero_point - b * layer.operand.zero_point);
        shift_ = vdupq_n_s32(-shift);
    }

    void operator()(const uint8_t* a, const uint8_t* b, uint8_t* out) const {
        const uint8x16_t x = vld1q_u8(a), y = vld1q_u8(b);
        const int8x16_t sum =
            vcombine_s8(Sum(vget_low_u8(x), vget_low_u8(y)), Sum(vget_high_u8(x), vget_high_u8(y)));
        StoreBytes(out, output_.ClampAndFlip(sum));
    }

private:
    static constexpr int kFactorBits = 22;

    int8x8_t Sum(uint8x8_t a, uint8x8_t b) const {
        int32x4_t first, second;
        int16x8_t big_a, big_b;
        if constexpr (kSigned) {
            const int8x8_t x = vreinterpret_s8_u8(a), y = vreinterpret_s8_u8(b);
            const int16x8_t low =
                vmlal_s8(vmull_s8(x, vreinterpret_s8_u8(low_a_)), y, vreinterpret_s8_u8(low_b_));
            first = vaddw_s16(start_, vget_low_s16(low));
            second = vaddw_s16(start_, vget_high_s16(low));
            big_a = vshll_n_s8(x, 7);
            big_b = vshll_n_s8(y, 7);
        } else {
            const uint16x8_t low = vmlal_u8(vmull_u8(a, low_a_), b, low_b_);
            const uint32x4_t start = vreinterpretq_u32_s32(start_);
            first = vreinterpretq_s32_u32(vaddw_u16(start, vget_low_u16(low)));
            second = vreinterpretq_s32_u32(vaddw_u16(start, vget_high_u16(low)));
            big_a = vreinterpretq_s16_u16(vshll_n_u8(a, 7));
            big_b = vreinterpretq_s16_u16(vshll_n_u8(b, 7));
        }
        return output_.Narrow(Finish(first, vget_low_s16(big_a), vget_low_s16(big_b)),
                              Finish(second, vget_high_s16(big_a), vget_high_s16(big_b)));
    }

    int32x4_t Finish(int32x4_t sum, int16x4_t big_a, int16x4_t big_b) const {
        sum = vmlal_lane_s16(vmlal_lane_s16(sum, big_a, high_, 0), big_b, high_, 1);
        return vrshlq_s32(sum, shift_);
    }

    OutputQ8 output_;
    uint8x8_t low_a_, low_b_;
    int16x4_t high_;
    int32x4_t start_, shift_;
};

}  // namespace

std::unique_ptr<Kernel> MakeAddQ8(const Layer& layer) {
    if (layer.input.type == Type::kInt8) return std::make_unique<Elementwise<AddQ8<true>>>(layer);
    return std::make_unique<Elementwise<AddQ8<false>>>(layer);
}

}  // namespace armnn_deploy::kernels
