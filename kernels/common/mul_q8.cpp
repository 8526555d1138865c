// 8-bit multiplication, rounded as LiteRT rounds it. Swish and squeeze-and-excite put one after
// most convolutions, so a step of difference here would grow through the whole network.
#include "elementwise.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

class MulQ8 {
public:
    static constexpr int kInputs = 2, kCost = 100;

    explicit MulQ8(const Layer& layer)
        : output_(layer),
          zero_a_(vdup_n_s8(static_cast<int8_t>(SignedZero(layer.input)))),
          zero_b_(vdup_n_s8(static_cast<int8_t>(SignedZero(layer.operand)))) {
        // In float, unlike a convolution's: so it is in LiteRT.
        const FixedPoint factor(layer.input.scale * layer.operand.scale / layer.output.scale);
        multiplier_ = vdupq_n_s32(factor.multiplier);
        shift_ = vdupq_n_s32(factor.shift);
    }

    void operator()(const uint8_t* a, const uint8_t* b, uint8_t* out) const {
        const int8x16_t x = LoadSigned(a, output_.flip), y = LoadSigned(b, output_.flip);
        const int8x16_t product = vcombine_s8(Product(vget_low_s8(x), vget_low_s8(y)),
                                              Product(vget_high_s8(x), vget_high_s8(y)));
        StoreBytes(out, output_.ClampAndFlip(product));
    }

private:
    int8x8_t Product(int8x8_t a, int8x8_t b) const {
        const int16x8_t x = vsubl_s8(a, zero_a_), y = vsubl_s8(b, zero_b_);
        return output_.Narrow(
            Rescale(vmull_s16(vget_low_s16(x), vget_low_s16(y)), multiplier_, shift_),
            Rescale(vmull_s16(vget_high_s16(x), vget_high_s16(y)), multiplier_, shift_));
    }

    OutputQ8 output_;
    int8x8_t zero_a_, zero_b_;
    int32x4_t multiplier_, shift_;
};

// One factor is shorter than the output. Copies of it fill a block, which then serves many times.
class RepeatingMul final : public Kernel {
public:
    explicit RepeatingMul(const Layer& layer)
        : whole_(layer),
          bytes_(layer.output.Elements()),
          period_(std::min(layer.input.Elements(), layer.operand.Elements())),
          block_(std::min(RoundUp(kLeastBlock, period_), bytes_)),
          input_repeats_(layer.input.Elements() < bytes_) {}

    int ScratchBytes() const override { return block_; }
    int64_t Cost() const override { return whole_.Cost(); }

    void Run(const Buffers& buffers, Share share) const override {
        uint8_t* const copies = buffers.scratch;
        std::memcpy(copies, input_repeats_ ? buffers.input : buffers.operand, period_);
        for (int filled = period_; filled < block_; filled *= 2) {
            std::memcpy(copies + filled, copies, std::min(filled, block_ - filled));
        }
        const Range part = share.Of(bytes_, block_);
        for (int at = part.begin; at < part.end; at += block_) {
            whole_.RunBytes(input_repeats_ ? copies : buffers.input + at,
                            input_repeats_ ? buffers.operand + at : copies, buffers.output + at,
                            std::min(block_, part.end - at));
        }
    }

private:
    static constexpr int kLeastBlock = 2048;

    const Elementwise<MulQ8> whole_;
    const int bytes_, period_, block_;
    const bool input_repeats_;
};

}  // namespace

std::unique_ptr<Kernel> MakeMulQ8(const Layer& layer) {
    if (layer.input.Elements() != layer.operand.Elements()) {
        return std::make_unique<RepeatingMul>(layer);
    }
    return std::make_unique<Elementwise<MulQ8>>(layer);
}

}  // namespace armnn_deploy::kernels
