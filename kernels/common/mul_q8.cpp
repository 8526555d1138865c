// 8-bit multiplication, rounded as LiteRT rounds it. Swish and squeeze-and-excite put one after
// most convolutions, so a step of difference here would grow through the whole network.
#include "elementwise.hpp"

namespace armnn_deploy::kernels {
namespace {

// In float, unlike a convolution's: so it is in LiteRT.
FixedPoint FactorOf(const Layer& layer) {
    return FixedPoint(layer.input.scale * layer.operand.scale / layer.output.scale);
}

template <bool kOnlyShiftsRight>
class MulQ8 {
public:
    static constexpr int kInBytes = kBlock, kOutBytes = kBlock, kCost = 40;

    explicit MulQ8(const Layer& layer)
        : output_(layer),
          zero_a_(vdupq_n_s8(static_cast<int8_t>(SignedZero(layer.input)))),
          zero_b_(vdupq_n_s8(static_cast<int8_t>(SignedZero(layer.operand)))),
          multiplier_(vdupq_n_s32(FactorOf(layer).multiplier)),
          shift_(vdupq_n_s32(FactorOf(layer).shift)) {}

    void operator()(const uint8_t* a, const uint8_t* b, uint8_t* out) const {
        const int8x16_t x = LoadSigned(a, output_.flip), y = LoadSigned(b, output_.flip);
        const auto product = [&](auto half) {
            return Product(vsubl_s8(half(x), half(zero_a_)), vsubl_s8(half(y), half(zero_b_)));
        };
        StoreBytes(out, output_.ClampAndFlip(
                            NarrowPair(product([](int8x16_t all) { return vget_low_s8(all); }),
                                       product([](int8x16_t all) { return vget_high_s8(all); }))));
    }

private:
    int16x8_t Product(int16x8_t x, int16x8_t y) const {
        return output_.Offset(InSteps(vmull_s16(vget_low_s16(x), vget_low_s16(y))),
                              InSteps(vmull_s16(vget_high_s16(x), vget_high_s16(y))));
    }

    int32x4_t InSteps(int32x4_t product) const {
        if constexpr (!kOnlyShiftsRight) return Rescale(product, multiplier_, shift_);
        product = vqrdmulhq_s32(product, multiplier_);
        return vrshlq_s32(vsraq_n_s32(product, product, 31), shift_);
    }

    OutputQ8 output_;
    int8x16_t zero_a_, zero_b_;
    int32x4_t multiplier_, shift_;
};

}  // namespace

std::unique_ptr<Kernel> MakeMulQ8(const Layer& layer) {
    if (FactorOf(layer).shift < 0)
        return WithBroadcasting(layer, std::make_unique<Stepping<MulQ8<true>>>(layer));
    return WithBroadcasting(layer, std::make_unique<Stepping<MulQ8<false>>>(layer));
}

}  // namespace armnn_deploy::kernels
