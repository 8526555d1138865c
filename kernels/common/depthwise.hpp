// Depthwise convolution, for any element type, on groups of 8 channels.
#pragma once

#include <cstring>

#include "copying.hpp"
#include "loops.hpp"
#include "windows.hpp"

namespace armnn_deploy::kernels {

// `Element` holds the packed weights and names the loops. Its staging repeats each input channel
// for a depth multiplier, so that input and output channels always pair up.
template <class Element>
class Depthwise final : public Kernel {
public:
    explicit Depthwise(const Layer& layer)
        : layer_(layer),
          windows_(layer_, Element::StagingFor(layer_), 1),
          element_(layer_),
          jumps_(windows_.Jumps(0, 1)),
          out_pitch_(DivideUp(layer.output.channels, kTileChannels) * Element::kGroupBytes),
          run_strips_(StripLoopFor(layer)) {
        jumps_.back() += Element::kStagedGroupBytes;
    }

    bool HasWeights() const override { return true; }
    void Pack(const void* weights, const void* bias) override { element_.Pack(weights, bias); }
    int ScratchBytes() const override {
        return windows_.ScratchBytes() + (Spills() ? kBlockPixels * out_pitch_ : 0);
    }
    int64_t Cost() const override {
        return int64_t{layer_.output.Elements()} * (static_cast<int>(jumps_.size()) + 4) / 3;
    }

    void Run(const Buffers& buffers, Share share) const override {
        const Tensor& output = layer_.output;
        const int unit = output.height >= share.count ? output.width : kTilePixels;
        const int pitch = output.PixelBytes();
        windows_.ForEachBand(
            buffers, share.Of(output.Pixels(), unit), [&](const Band& band, int image) {
                for (int first = band.pixels.begin; first < band.pixels.end;
                     first += kBlockPixels) {
                    const Range block{first, std::min(first + kBlockPixels, band.pixels.end)};
                    uint8_t* to = buffers.output + (image * output.Pixels() + first) * pitch;
                    if (!Spills()) {
                        RunBlock(band, block, to);
                        continue;
                    }
                    uint8_t* spill = buffers.scratch + windows_.ScratchBytes();
                    RunBlock(band, block, spill);
                    CopyRuns({spill, out_pitch_}, {to, pitch}, block.Size(), pitch);
                }
            });
    }

private:
    static constexpr int kBlockPixels = 128;

    static StripLoop* StripLoopFor(const Layer& layer) {
        if (layer.rows.size != 3 || layer.columns.size != 3) return nullptr;
        if (layer.columns.stride == layer.columns.dilation) return Element::kStride1;
        if (layer.columns.stride == 2 * layer.columns.dilation) return Element::kStride2;
        return nullptr;
    }

    // Whether the last group of channels is incomplete, and so cannot be stored in the output.
    bool Spills() const { return layer_.output.channels % kTileChannels != 0; }

    void RunBlock(const Band& band, Range pixels, uint8_t* out) const {
        const DepthwiseJob job{element_.lines.data(),
                               &element_.output,
                               windows_.PixelPitch() * layer_.columns.dilation,
                               windows_.RowPitch() * layer_.rows.dilation,
                               out_pitch_,
                               jumps_.data(),
                               static_cast<int>(jumps_.size())};
        const int step = windows_.Step();
        Strip strips[kBlockPixels / kTilePixels], *strip = strips;
        Scatter rest;
        int waiting = 0;
        windows_.ForEachRun(band, pixels, [&](const uint8_t* window, int, int count) {
            for (; run_strips_ && count >= kTilePixels; count -= kTilePixels) {
                *strip++ = {window, out};
                window += kTilePixels * step;
                out += kTilePixels * job.out_pitch;
            }
            for (; count > 0; --count, window += step, out += job.out_pitch) {
                rest.windows[waiting] = window;
                rest.outs[waiting] = out;
                if (++waiting < kTilePixels) continue;
                Element::kScatter(&job, &rest);
                waiting = 0;
            }
        });
        if (strip != strips) run_strips_(&job, strips, strip);
        if (waiting == 0) return;
        for (; waiting < kTilePixels; ++waiting) {  // fill the tile by repeating a pixel
            rest.windows[waiting] = rest.windows[0];
            rest.outs[waiting] = rest.outs[0];
        }
        Element::kScatter(&job, &rest);
    }

    const Layer layer_;
    const Windows windows_;
    Element element_;
    std::vector<int32_t> jumps_;
    const int out_pitch_;
    StripLoop* const run_strips_;
};

}  // namespace armnn_deploy::kernels
