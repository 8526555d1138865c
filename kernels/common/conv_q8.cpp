// 8-bit convolution and fully connected layers.
//
// With zero points x0 and w0, sum (x - x0)(w - w0) = sum x w - x0 sum (w - w0) - w0 sum x.
// The second term is folded into the bias. The third is a pixel's offset, and is 0 for int8.
#include <utility>

#include "quantized.hpp"
#include "transposed.hpp"

namespace armnn_deploy::kernels {
namespace {

void StageFlipped(const Layer&, const uint8_t* from, uint8_t* to, int count) {
    const uint8_t* end = from + count;
    for (; end - from >= 16; from += 16, to += 16) {
        vst1q_u8(to, veorq_u8(vld1q_u8(from), vdupq_n_u8(0x80)));
    }
    while (from < end) *to++ = *from++ ^ 0x80;
}

class ProductQ8 {
public:
    static constexpr int kElementBytes = 1, kLeastPixels = 4 * kTilePixels;

    static Staging StagingFor(const Layer& layer) {
        const bool flipped = layer.input.type == Type::kUint8;
        // A segment's last step may read past it, where the weights are zero.
        const bool reads_past = Gathers(layer) || Segments(layer).length % kStepDepth != 0;
        return {flipped ? StageFlipped : StageUnchanged, layer.input.channels,
                static_cast<uint8_t>(SignedZero(layer.input)), !flipped && !reads_past};
    }

    ProductQ8(const Layer& layer, const Windows& windows)
        : layer_(layer),
          segments_(AsMultiplied(layer)),
          steps_(DivideUp(segments_.length, kStepDepth)),
          panel_lines_(1 + segments_.count * steps_ + 2),
          gaps_(Gathers(layer) ? windows.Jumps(0, segments_.columns) : std::vector<int32_t>()),
          jumps_(Gathers(layer) ? std::vector<int32_t>(1)
                                : windows.Jumps(steps_ * kStepDepth, segments_.columns)),
          output_(layer),
          loops_(SignedZero(layer.operand) ? kOffsetLoops : kPlainLoops) {}

    void Pack(const void* weights, const void* bias) {
        const int channels = layer_.output.channels;
        lines_.resize(DivideUp(channels, kTileChannels) * panel_lines_);
        for (int channel = 0; channel < channels; ++channel) {
            Line<int32_t>* panel = &lines_[channel / kTileChannels * panel_lines_];
            const int lane = channel % kTileChannels;
            const int64_t sum =
                PackFilter({layer_, weights, segments_.Depth(), channel},
                           reinterpret_cast<int8_t*>(panel + 1) + kNeighbours * lane) -
                int64_t{SignedZero(layer_.operand)} * segments_.Depth();
            const int32_t own_bias = bias ? static_cast<const int32_t*>(bias)[channel] : 0;
            panel->lane[lane] = static_cast<int32_t>(own_bias - SignedZero(layer_.input) * sum);
            if (lane == 0) output_.PackFactors(layer_, channel, panel + panel_lines_ - 2);
        }
    }

    int ScratchBytes(int pixels) const { return gaps_.empty() ? 0 : pixels * GatheredPitch(); }

    void Prepare(Tile* tiles, unsigned pixels, uint8_t* scratch) const {
        if (!gaps_.empty()) Gather(tiles, pixels, scratch);
        if (loops_.tiles == kPlainLoops.tiles) return;
        const int factor = -SignedZero(layer_.operand);
        for (unsigned pixel = 0; pixel < pixels; ++pixel) {
            Tile& tile = tiles[pixel / kTilePixels];
            tile.offsets[pixel % kTilePixels] = factor * SumOf(tile.windows[pixel % kTilePixels]);
        }
    }

    ProductLoops Loops() const { return loops_; }
    Panel PanelOf(int channel, int pitch, uint8_t*) const {
        return {&lines_[channel / kTileChannels * panel_lines_],
                steps_,
                &jumps_.front(),
                &jumps_.back(),
                &output_,
                pitch};
    }

private:
    static constexpr int kVectorBytes = 16;

    // Segments as short as those of a colour image's first layer cost more to step between than to
    // copy into one, at a load and a store each.
    static bool Gathers(const Layer& layer) {
        const Segments segments(layer);
        return segments.count > 1 && segments.length < kVectorBytes;
    }

    static Segments AsMultiplied(const Layer& layer) {
        Segments segments(layer);
        if (Gathers(layer)) segments.length *= std::exchange(segments.count, 1);
        return segments;
    }

    int GatheredPitch() const { return segments_.length + kVectorBytes; }

    void Gather(Tile* tiles, int pixels, uint8_t* scratch) const {
        // A short last tile repeats a window.
        for (int spare = pixels; spare % kTilePixels != 0; ++spare) {
            tiles[spare / kTilePixels].windows[spare % kTilePixels] = tiles->windows[0];
        }
        const Gathering gathering{gaps_.data(), gaps_.data() + gaps_.size(),
                                  Segments(layer_).length, GatheredPitch()};
        armnn_deploy_gather(&gathering, tiles, tiles + DivideUp(pixels, kTilePixels), scratch);
    }

    // Spreads one channel's weights over the steps' lines, and returns their sum.
    int32_t PackFilter(Filter<int8_t> filter, int8_t* to) {
        constexpr int kThird = kNeighbours == 2 ? kCacheLine / 2 : 2;
        const int8_t flip = SignFlip(layer_.operand);
        int32_t sum = 0;
        for (int segment = 0; segment < segments_.count; ++segment) {
            for (int left = segments_.length; left > 0; left -= kStepDepth, to += kCacheLine) {
                const auto next = [&](int at) { return at < left ? filter.Next() ^ flip : 0; };
                const int a = next(0), b = next(1), c = next(2), d = next(3);
                to[0] = static_cast<int8_t>(a);
                to[1] = static_cast<int8_t>(b);
                to[kThird] = static_cast<int8_t>(c);
                to[kThird + 1] = static_cast<int8_t>(d);
                sum += a + b + c + d;
                if constexpr (kNeighbours == 2) {
                    if (a + c == -256 || b + d == -256) loops_ = kWideLoops;
                }
            }
        }
        return sum;
    }

    int32_t SumOf(const uint8_t* window) const {
        int32_t sum = 0;
        for (const int32_t jump : jumps_) {
            sum += SumOfBytes(window, segments_.length);
            window += steps_ * kStepDepth + jump;
        }
        return sum;
    }

    const Layer& layer_;
    const Segments segments_;
    const int steps_, panel_lines_;
    const std::vector<int32_t> gaps_;  // between the segments to gather, if any
    const std::vector<int32_t> jumps_;
    OutputQ8 output_;
    ProductLoops loops_;
    std::vector<Line<int32_t>> lines_;
};

}  // namespace

std::unique_ptr<Kernel> MakeConvQ8(const Layer& layer) {
    return std::make_unique<Convolution<ProductQ8>>(layer);
}

std::unique_ptr<Kernel> MakeTransposedConvQ8(const Layer& layer) {
    return std::make_unique<Transposed<ProductQ8>>(layer);
}

}  // namespace armnn_deploy::kernels
