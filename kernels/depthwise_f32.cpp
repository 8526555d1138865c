// Float depthwise convolution.
#include "depthwise.hpp"
#include "floating.hpp"

namespace armnn_deploy::kernels {
namespace {

asm(R"(
low_tap0 .req q0
high_tap0 .req q1
low_tap1 .req q2
high_tap1 .req q3
low_tap2 .req q4
high_tap2 .req q5

.macro load_taps count, weights
    .if \count == 1
        vld1.32 {q0, q1}, [\weights:256]!
    .else
        vldmia \weights!, {q0-q5}
    .endif
.endm

.macro load_input from, advance
    vld1.32 {q6, q7}, [\from], \advance
.endm

.macro accumulate pixel, tap
    vmla.f32 low_sum\pixel, q6, low_tap\tap
    vmla.f32 high_sum\pixel, q7, high_tap\tap
.endm

.macro finish weights, output, spare
    finish_tile_f32 \output, \spare
.endm

.macro store pixel, address:vararg
    vst1.32 {low_sum\pixel, high_sum\pixel}, \address
.endm
)");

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
