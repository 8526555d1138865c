// 8-bit depthwise convolution. Inputs and weights lose their zero points and widen to 16 bits
// once, so the loop is the same for int8 and uint8.
#include "depthwise.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

int Centred(uint8_t byte, const Tensor& tensor) {
    return (tensor.type == Type::kUint8 ? byte : static_cast<int8_t>(byte)) - tensor.zero_point;
}

void StageRepeated(const Layer& layer, const uint8_t* from, uint8_t* to, int count) {
    const int repeats = layer.output.channels / layer.input.channels;
    const int8x8_t flip = vdup_n_s8(SignFlip(layer.input));
    const int8x8_t zero = vdup_n_s8(static_cast<int8_t>(SignedZero(layer.input)));
    auto* wide = reinterpret_cast<int16_t*>(to);
    for (const uint8_t* end = from + count; from < end; ++from, wide += repeats) {
        const int16x8_t value =
            vsubl_s8(veor_s8(vreinterpret_s8_u8(vld1_dup_u8(from)), flip), zero);
        vst1q_s16(wide, value);
        for (int done = 8; done < repeats; done += 8) vst1q_s16(wide + done, value);
    }
}

template <WidenLoop kWiden>
void StageWidened(const Layer& layer, const uint8_t* from, uint8_t* to, int count) {
    if (count < kWidenBlock) return StageRepeated(layer, from, to, count);
    const int zero = layer.input.zero_point, last = count - kWidenBlock;
    kWiden(from, to, count / kWidenBlock, zero);
    if (count % kWidenBlock) kWiden(from + last, to + 2 * last, 1, zero);
}

struct ElementQ8 {
    static constexpr int kGroupBytes = kTileChannels;
    static constexpr int kStagedGroupBytes = kTileChannels * sizeof(int16_t);
    static constexpr StripLoop* kStride1 = armnn_deploy_strips_q8_stride1;
    static constexpr StripLoop* kStride2 = armnn_deploy_strips_q8_stride2;
    static constexpr ScatterLoop* kScatter = armnn_deploy_scatter_q8;

    static Staging StagingFor(const Layer& layer) {
        Staging::Convert convert = layer.input.type == Type::kInt8
                                       ? StageWidened<armnn_deploy_widen_s8>
                                       : StageWidened<armnn_deploy_widen_u8>;
        if (layer.output.channels != layer.input.channels) convert = StageRepeated;
        return {convert, layer.output.channels * 2, 0, false};
    }

    explicit ElementQ8(const Layer& layer) : layer(layer), output(layer) {}

    // A group is a line of biases, half a line for each tap, and two lines of factors.
    void Pack(const void* weights, const void* bias) {
        const int channels = layer.output.channels, taps = layer.rows.size * layer.columns.size;
        const int group_bytes = 3 * kCacheLine + taps * kStagedGroupBytes;
        lines.resize(DivideUp(DivideUp(channels, kTileChannels) * group_bytes, kCacheLine));
        auto* to = reinterpret_cast<uint8_t*>(lines.data());
        const auto append = [&to](const auto& values) {
            std::memcpy(to, &values, sizeof values);
            to += sizeof values;
        };
        for (int first = 0; first < channels; first += kTileChannels) {
            const int lanes = std::min(kTileChannels, channels - first);
            Line<int32_t> biases{}, factors[2]{};
            if (bias) std::copy_n(static_cast<const int32_t*>(bias) + first, lanes, biases.lane);
            append(biases);
            for (int tap = 0; tap < taps; ++tap) {
                const auto* from = static_cast<const uint8_t*>(weights) + tap * channels + first;
                int16_t centred[kTileChannels]{};
                for (int lane = 0; lane < lanes; ++lane) {
                    centred[lane] = static_cast<int16_t>(Centred(from[lane], layer.operand));
                }
                append(centred);
            }
            output.PackFactors(layer, first, factors);
            append(factors);
        }
    }

    const Layer& layer;
    OutputQ8 output;
    std::vector<Line<int32_t>> lines;
};

}  // namespace

std::unique_ptr<Kernel> MakeDepthwiseQ8(const Layer& layer) {
    return std::make_unique<Depthwise<ElementQ8>>(layer);
}

}  // namespace armnn_deploy::kernels
