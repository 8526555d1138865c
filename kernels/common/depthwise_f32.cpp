// Float depthwise convolution.
#include "depthwise.hpp"
#include "floating.hpp"

namespace armnn_deploy::kernels {
namespace {

void StageRepeated(const Layer& layer, const uint8_t* from, uint8_t* to, int count) {
    const int repeats = layer.output.channels / layer.input.channels;
    const auto* in = reinterpret_cast<const float*>(from);
    auto* out = reinterpret_cast<float*>(to);
    for (const float* end = in + count; in < end; ++in, out += repeats) {
        const float32x4_t value = vld1q_dup_f32(in);
        for (int done = 0; done < repeats; done += 4) vst1q_f32(out + done, value);
    }
}

struct ElementF32 {
    static constexpr int kGroupBytes = sizeof(Line<float>);
    static constexpr int kStagedGroupBytes = kGroupBytes;
    static constexpr StripLoop* kStride1 = armnn_deploy_strips_f32_stride1;
    static constexpr StripLoop* kStride2 = armnn_deploy_strips_f32_stride2;
    static constexpr ScatterLoop* kScatter = armnn_deploy_scatter_f32;

    static Staging StagingFor(const Layer& layer) {
        const bool repeated = layer.output.channels != layer.input.channels;
        const bool reads_past = layer.output.channels % kTileChannels != 0;
        return {repeated ? StageRepeated : StageUnchanged, layer.output.PixelBytes(), 0,
                !repeated && !reads_past};
    }

    explicit ElementF32(const Layer& layer) : layer(layer), output(layer) {}

    // A group is a line of biases, then a line for each tap.
    void Pack(const void* weights, const void* bias) {
        const int channels = layer.output.channels, taps = layer.rows.size * layer.columns.size;
        lines.resize(DivideUp(channels, kTileChannels) * (1 + taps));
        Line<float>* line = lines.data();
        for (int first = 0; first < channels; first += kTileChannels, line += 1 + taps) {
            const int lanes = std::min(kTileChannels, channels - first);
            if (bias) std::copy_n(static_cast<const float*>(bias) + first, lanes, line->lane);
            for (int tap = 0; tap < taps; ++tap) {
                std::copy_n(static_cast<const float*>(weights) + tap * channels + first, lanes,
                            line[1 + tap].lane);
            }
        }
    }

    const Layer& layer;
    const OutputF32 output;
    std::vector<Line<float>> lines;
};

}  // namespace

std::unique_ptr<Kernel> MakeDepthwiseF32(const Layer& layer) {
    return std::make_unique<Depthwise<ElementF32>>(layer);
}

}  // namespace armnn_deploy::kernels
