// Float convolution and fully connected layers.
#include "floating.hpp"
#include "transposed.hpp"

namespace armnn_deploy::kernels {
namespace {

class ProductF32 {
public:
    static constexpr int kElementBytes = sizeof(float), kLeastPixels = 4 * kTilePixels;

    static Staging StagingFor(const Layer& layer) {
        return {StageUnchanged, layer.input.PixelBytes(), 0, true};
    }

    ProductF32(const Layer& layer, const Windows& windows)
        : layer_(layer),
          segments_(layer),
          panel_lines_(1 + segments_.Depth()),
          jumps_(windows.Jumps(segments_.length * kElementBytes, segments_.columns)),
          output_(layer) {}

    void Pack(const void* weights, const void* bias) {
        lines_.resize(DivideUp(layer_.output.channels, kTileChannels) * panel_lines_);
        for (int channel = 0; channel < layer_.output.channels; ++channel) {
            Line<float>* panel = &lines_[channel / kTileChannels * panel_lines_];
            const int lane = channel % kTileChannels;
            if (bias) panel->lane[lane] = static_cast<const float*>(bias)[channel];
            Filter<float> filter(layer_, weights, segments_.Depth(), channel);
            for (int line = 1; line < panel_lines_; ++line) panel[line].lane[lane] = filter.Next();
        }
    }

    int ScratchBytes(int) const { return 0; }
    void Prepare(Tile*, unsigned, uint8_t*) const {}

    ProductLoops Loops() const { return kFloatLoops; }
    Panel PanelOf(int channel, int pitch, uint8_t*) const {
        return {&lines_[channel / kTileChannels * panel_lines_],
                segments_.length,
                &jumps_.front(),
                &jumps_.back(),
                &output_,
                pitch};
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

std::unique_ptr<Kernel> MakeConvF32(const Layer& layer) {
    return std::make_unique<Convolution<ProductF32>>(layer);
}

std::unique_ptr<Kernel> MakeTransposedConvF32(const Layer& layer) {
    return std::make_unique<Transposed<ProductF32>>(layer);
}

}  // namespace armnn_deploy::kernels
