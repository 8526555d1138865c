// Float convolution whose int8 weights stay int8 in memory. The inputs are not rounded: a panel
// becomes floats just before a block of pixels uses it.
#include "convolution.hpp"
#include "floating.hpp"

namespace armnn_deploy::kernels {
namespace {

// A panel is a line of biases, a line of scales, and 8 bytes for each step.
constexpr int kHeadLines = 2;

int LinesFor(int depth) { return kHeadLines + DivideUp(depth * kTileChannels, kCacheLine); }
int Depth(const Panel& panel) { return panel.steps * (panel.jumps_end - panel.jumps + 1); }

struct Eight {
    static Eight Load(const Line<float>& line) {
        return {vld1q_f32(line.lane), vld1q_f32(line.lane + 4)};
    }
    static Eight Widen(int8x8_t bytes) {
        const int16x8_t wide = vmovl_s8(bytes);
        return {vcvtq_f32_s32(vmovl_s16(vget_low_s16(wide))),
                vcvtq_f32_s32(vmovl_s16(vget_high_s16(wide)))};
    }
    void Add(Eight weights, float32x4_t input) {
        low = MultiplyAdd(low, weights.low, input);
        high = MultiplyAdd(high, weights.high, input);
    }

    float32x4_t low = vdupq_n_f32(0), high = vdupq_n_f32(0);
};

void MultiplyTiles(const Panel* narrow, const Tile* first, const Tile* end, uint8_t* out) {
    const auto* head = static_cast<const Line<float>*>(narrow->lines);
    const auto* weights = reinterpret_cast<const int8_t*>(head + kHeadLines);
    const Eight scales = Eight::Load(head[1]);
    auto* line = static_cast<Line<float>*>(narrow->room);
    *line++ = head[0];
#pragma GCC unroll 2
    for (int left = Depth(*narrow); left > 0; --left, weights += kTileChannels, ++line) {
        const Eight whole = Eight::Widen(vld1_s8(weights));
        vst1q_f32(line->lane, vmulq_f32(whole.low, scales.low));
        vst1q_f32(line->lane + 4, vmulq_f32(whole.high, scales.high));
    }
    Panel wide = *narrow;
    wide.lines = narrow->room;
    kFloatLoops.tiles(&wide, first, end, out);
}

// Each weight is used once, so it goes straight into a sum.
void MultiplyPixel(const Panel* panel, const Tile* tile, intptr_t panels, uint8_t* out) {
    const auto* head = static_cast<const Line<float>*>(panel->lines);
    const auto& output = *static_cast<const OutputF32*>(panel->output);
    for (; panels > 0; --panels, head += LinesFor(Depth(*panel)), out += sizeof *head) {
        const auto* weights = reinterpret_cast<const int8_t*>(head + kHeadLines);
        const auto* in = reinterpret_cast<const float*>(tile->windows[0]);
        Eight even, odd;
        for (const int32_t* jump = panel->jumps; jump <= panel->jumps_end; in += *jump++ / 4) {
#pragma GCC unroll 2
            for (int left = panel->steps / 2; left > 0; --left, in += 2, weights += 16) {
                const int8x16_t two = vld1q_s8(weights);
                const float32x2_t inputs = vld1_f32(in);
                even.Add(Eight::Widen(vget_low_s8(two)), vdupq_lane_f32(inputs, 0));
                odd.Add(Eight::Widen(vget_high_s8(two)), vdupq_lane_f32(inputs, 1));
            }
            if (panel->steps % 2 == 0) continue;
            even.Add(Eight::Widen(vld1_s8(weights)), vld1q_dup_f32(in++));
            weights += kTileChannels;
        }
        const Eight bias = Eight::Load(head[0]), scales = Eight::Load(head[1]);
        StoreFloats(out,
                    output.Clamp(MultiplyAdd(bias.low, vaddq_f32(even.low, odd.low), scales.low)));
        StoreFloats(out + 16, output.Clamp(MultiplyAdd(bias.high, vaddq_f32(even.high, odd.high),
                                                       scales.high)));
    }
}

class ProductHybrid {
public:
    // Each block widens all the weights again.
    static constexpr int kElementBytes = sizeof(float), kLeastPixels = kMostPixels;

    static Staging StagingFor(const Layer& layer) {
        return {StageUnchanged, layer.input.PixelBytes(), 0, true};
    }

    ProductHybrid(const Layer& layer, const Windows& windows)
        : layer_(layer),
          segments_(layer),
          panel_lines_(LinesFor(segments_.Depth())),
          jumps_(windows.Jumps(segments_.length * kElementBytes, segments_.columns)),
          output_(layer) {}

    void Pack(const void* weights, const void* bias) {
        lines_.resize(DivideUp(layer_.output.channels, kTileChannels) * panel_lines_);
        for (int channel = 0; channel < layer_.output.channels; ++channel) {
            Line<float>* head = &lines_[channel / kTileChannels * panel_lines_];
            const int lane = channel % kTileChannels;
            if (bias) head[0].lane[lane] = static_cast<const float*>(bias)[channel];
            head[1].lane[lane] = WeightScale(layer_, channel);
            Filter<int8_t> filter(layer_, weights, segments_.Depth(), channel);
            int8_t* to = reinterpret_cast<int8_t*>(head + kHeadLines) + lane;
            for (int left = segments_.Depth(); left > 0; --left, to += kTileChannels)
                *to = filter.Next();
        }
    }

    int ScratchBytes(int) const {
        return layer_.output.Pixels() < kTilePixels ? 0 : (1 + segments_.Depth()) * kCacheLine;
    }
    void Prepare(Tile*, unsigned, uint8_t*) const {}

    ProductLoops Loops() const { return {MultiplyTiles, MultiplyPixel}; }
    Panel PanelOf(int channel, int pitch, uint8_t* scratch) const {
        return {&lines_[channel / kTileChannels * panel_lines_],
                segments_.length,
                &jumps_.front(),
                &jumps_.back(),
                &output_,
                pitch,
                scratch};
    }

private:
    const Layer& layer_;
    const Segments segments_;
    const int panel_lines_;
    const std::vector<int32_t> jumps_;
    const OutputF32 output_;
    std::vector<Line<float>> lines_;
};

}  // namespace

std::unique_ptr<Kernel> MakeHybridConv(const Layer& layer) {
    return std::make_unique<Convolution<ProductHybrid>>(layer);
}

}  // namespace armnn_deploy::kernels
