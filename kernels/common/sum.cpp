// The sum or the average of each pixel's channels, as layer normalisation takes it.
#include "reals.hpp"

namespace armnn_deploy::kernels {
namespace {

float SumOfFloats(const uint8_t* from, int count) {
    const uint8_t* end = from + count * sizeof(float);
    float32x4_t sums = vdupq_n_f32(0);
    if (count >= kBlock) {
        const auto add = [](float32x4_t a, float32x4_t b) { return vaddq_f32(a, b); };
        const ReadF32 read;
        const uint8_t* last = end - read.kBytes;
        Reals four = read(from);
        while ((from += read.kBytes) <= last) four = four.Map(read(from), add);
        sums = add(add(four.a, four.b), add(four.c, four.d));
    }
    for (; end - from >= 16; from += 16) sums = vaddq_f32(sums, LoadFloats(from));
    float sum = Total(sums);
    for (; from != end; from += sizeof(float)) sum += *reinterpret_cast<const float*>(from);
    return sum;
}

class Sum final : public Kernel {
public:
    explicit Sum(const Layer& layer)
        : input_(layer.input),
          output_(layer.output),
          divisor_(layer.pooling == Pooling::kSum ? 1 : static_cast<float>(input_.channels)) {}

    int64_t Cost() const override { return input_.Bytes() / 4; }

    void Run(const Buffers& buffers, Share share) const override {
        const Range rows = share.Of(output_.Elements());
        const int count = input_.channels, pitch = input_.PixelBytes();
        const uint8_t* in = buffers.input + rows.begin * pitch;
        if (input_.type == Type::kFloat) {
            auto* out = reinterpret_cast<float*>(buffers.output);
            const float factor = 1 / divisor_;
            for (int row = rows.begin; row < rows.end; ++row, in += pitch) {
                out[row] = SumOfFloats(in, count) * factor;
            }
            return;
        }
        const float factor = input_.scale / (output_.scale * divisor_);
        const int8_t flip = SignFlip(input_);
        const int origin = SignedZero(input_) * count, zero = SignedZero(output_);
        for (int row = rows.begin; row < rows.end; ++row, in += pitch) {
            const float real = static_cast<float>(SumOfBytes(in, count, flip) - origin) * factor;
            const int steps = vgetq_lane_s32(Rounded(vdupq_n_f32(real)), 0);
            buffers.output[row] = (std::clamp(steps, -128 - zero, 127 - zero) + zero) ^ flip;
        }
    }

private:
    const Tensor input_, output_;
    const float divisor_;
};

}  // namespace

std::unique_ptr<Kernel> MakeSum(const Layer& layer) { return std::make_unique<Sum>(layer); }

}  // namespace armnn_deploy::kernels
