// Softmax over the channels, in float whatever the tensors' type.
#include <cstring>

#include "floating.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

constexpr int kLanes = 4;

class Softmax final : public Kernel {
public:
    explicit Softmax(const Layer& layer)
        : input_(layer.input),
          output_(layer),
          in_factor_(layer.beta * kLog2OfE * (IsFloat() ? 1 : layer.input.scale)),
          out_factor_(IsFloat() ? 1 : 1 / layer.output.scale) {}

    int ScratchBytes() const override { return RoundUp(input_.channels, 16) * sizeof(float); }
    int64_t Cost() const override { return int64_t{input_.Elements()} * 10; }

    void Run(const Buffers& buffers, Share share) const override {
        const Range rows = share.Of(input_.batch * input_.Pixels());
        const int pitch = input_.PixelBytes();
        auto* values = reinterpret_cast<float*>(buffers.scratch);
        float* end = values + RoundUp(input_.channels, kLanes);
        for (int row = rows.begin; row < rows.end; ++row) {
            Read(buffers.input + row * pitch, values);
            const float factor = out_factor_ / Exponentiate(values, end);
            Write(values, factor, buffers.output + row * pitch);
        }
    }

private:
    bool IsFloat() const { return input_.type == Type::kFloat; }

    // Pads the row to whole vectors with a value that adds nothing to the sum.
    void Read(const uint8_t* in, float* values) const {
        const int count = input_.channels;
        const int8_t flip = SignFlip(input_);
        int at = 0;
        if (IsFloat()) {
            for (; at + kLanes <= count; at += kLanes)
                vst1q_f32(values + at, LoadFloats(in + 4 * at));
            for (; at < count; ++at) values[at] = reinterpret_cast<const float*>(in)[at];
        } else {
            for (; at + 8 <= count; at += 8) {
                const int16x8_t wide =
                    vmovl_s8(veor_s8(vreinterpret_s8_u8(vld1_u8(in + at)), vdup_n_s8(flip)));
                vst1q_f32(values + at, vcvtq_f32_s32(vmovl_s16(vget_low_s16(wide))));
                vst1q_f32(values + at + 4, vcvtq_f32_s32(vmovl_s16(vget_high_s16(wide))));
            }
            for (; at < count; ++at) values[at] = static_cast<int8_t>(in[at] ^ flip);
        }
        for (; at % kLanes; ++at) values[at] = -std::numeric_limits<float>::infinity();
    }

    // Returns the sum.
    float Exponentiate(float* values, const float* end) const {
        float32x4_t most = vld1q_f32(values);
        for (const float* at = values + kLanes; at < end; at += kLanes) {
            most = vmaxq_f32(most, vld1q_f32(at));
        }
        const float32x2_t pair = vmax_f32(vget_low_f32(most), vget_high_f32(most));
        most = vdupq_lane_f32(vpmax_f32(pair, pair), 0);

        const float factor = in_factor_;
        float32x4_t sums = vdupq_n_f32(0);
        for (float* at = values; at < end; at += kLanes) {
            const float32x4_t power = PowerOfTwo(Times(vsubq_f32(vld1q_f32(at), most), factor));
            vst1q_f32(at, power);
            sums = vaddq_f32(sums, power);
        }
        const float32x2_t halves = vadd_f32(vget_low_f32(sums), vget_high_f32(sums));
        return vget_lane_f32(vpadd_f32(halves, halves), 0);
    }

    void Write(float* values, float factor, uint8_t* out) const {
        const int count = input_.channels;
        if (IsFloat()) {
            int at = 0;
            for (; at + kLanes <= count; at += kLanes) {
                StoreFloats(out + 4 * at, Times(vld1q_f32(values + at), factor));
            }
            for (; at < count; ++at) reinterpret_cast<float*>(out)[at] = values[at] * factor;
            return;
        }
        const OutputQ8 output = output_;
        const auto steps = [&](int at) {
            return vcvtq_s32_f32(AddTimes(vdupq_n_f32(0.5f), vld1q_f32(values + at), factor));
        };
        for (int at = 0; at < count; at += 8) {
            const int8x8_t bytes =
                veor_s8(output.Narrow(steps(at), steps(at + 4)), vget_low_s8(output.flip));
            if (count - at >= 8) {
                vst1_u8(out + at, vreinterpret_u8_s8(bytes));
            } else {
                std::memcpy(out + at, &bytes, count - at);
            }
        }
    }

    const Tensor input_;
    const OutputQ8 output_;
    const float in_factor_, out_factor_;
};

}  // namespace

std::unique_ptr<Kernel> MakeSoftmax(const Layer& layer) { return std::make_unique<Softmax>(layer); }

}  // namespace armnn_deploy::kernels
