// Convolution as a matrix product whose left side is never built: the rows are windows of the
// input, reached through pointers, and the right side is weights, packed in panels of 8 channels.
#pragma once

#include <cstring>

#include "product.hpp"
#include "windows.hpp"

namespace armnn_deploy::kernels {

// A window is read as segments of equal length, each of them contiguous in memory.
struct Segments {
    explicit Segments(const Layer& layer)
        : columns(layer.columns.dilation == 1 ? layer.columns.size : 1),
          count(layer.rows.size * layer.columns.size / columns),
          length(columns * layer.input.channels) {}

    int Depth() const { return count * length; }

    int columns, count, length;
};

// Where one output channel's weights are.
template <class T>
struct Filter {
    Filter(const Layer& layer, const void* weights, int depth, int channel)
        : first(static_cast<const T*>(weights) + channel * (layer.weights_by_depth ? 1 : depth)),
          stride(layer.weights_by_depth ? layer.output.channels : 1) {}

    T Next() {
        const T weight = *first;
        first += stride;
        return weight;
    }

    const T* first;
    int stride;
};

// `Product` holds the packed weights, and names the loops that multiply by them.
template <class Product>
class Convolution final : public Kernel {
public:
    explicit Convolution(const Layer& layer)
        : layer_(layer),
          windows_(layer_, Product::StagingFor(layer_), kTilePixels),
          product_(layer_, windows_),
          block_pixels_(BlockPixels(layer_)) {}

    bool HasWeights() const override { return true; }
    void Pack(const void* weights, const void* bias) override { product_.Pack(weights, bias); }
    int ScratchBytes() const override {
        return windows_.ScratchBytes() + product_.ScratchBytes(block_pixels_);
    }
    int64_t Cost() const override {
        return int64_t{layer_.output.Elements()} * (Segments(layer_).Depth() + 8) / 4;
    }

    void Run(const Buffers& buffers, Share share) const override {
        const Tensor& output = layer_.output;
        Range pixels{0, output.Pixels()}, channels{0, output.channels};
        // Divide whichever has more tiles: small maps with many channels are common.
        if (pixels.end / kTilePixels >= channels.end / kTileChannels) {
            pixels = share.Of(pixels.end, kTilePixels);
        } else {
            channels = share.Of(channels.end, kTileChannels);
        }
        uint8_t* scratch = buffers.scratch + windows_.ScratchBytes();
        windows_.ForEachBand(buffers, pixels, [&](const Band& band, int image) {
            for (int first = band.pixels.begin; first < band.pixels.end; first += block_pixels_) {
                RunBlock(band, {first, std::min(first + block_pixels_, band.pixels.end)}, channels,
                         scratch,
                         buffers.output + (image * output.Pixels() + first) * output.PixelBytes());
            }
        });
    }

private:
    static constexpr int kMostPixels = 128, kTwoTiles = 2 * kTilePixels;
    static constexpr int kPanelBytes = kTileChannels * Product::kElementBytes;

    // A block's windows stay in L1 while each panel of weights passes by. With fewer than four
    // tiles, fetching the panels would take longer than using them.
    static int BlockPixels(const Layer& layer) {
        const int fitting = kHalfOfL1 / (Segments(layer).Depth() * Product::kElementBytes);
        return std::clamp(fitting / kTwoTiles * kTwoTiles, 4 * kTilePixels, kMostPixels);
    }

    void RunBlock(const Band& band, Range pixels, Range channels, uint8_t* scratch,
                  uint8_t* output) const {
        Tile tiles[kMostPixels / kTilePixels];
        unsigned count = 0;
        windows_.ForEachRun(band, pixels, [&](const uint8_t* window, int, int run) {
            const int step = windows_.Step();
            for (const unsigned end = count + run; count < end; ++count, window += step) {
                tiles[count / kTilePixels].windows[count % kTilePixels] = window;
            }
        });
        product_.Prepare(tiles, count, scratch);

        const int pitch = layer_.output.PixelBytes();
        const ProductLoops loops = product_.Loops();
        int channel = channels.begin;
        if (const int whole = channels.Size() / kTileChannels; count == 1 && whole > 0) {
            const Panel panel = product_.PanelOf(channel, pitch);
            loops.pixel(&panel, tiles, whole, output + channel * Product::kElementBytes);
            channel += whole * kTileChannels;
        }
        for (; channel < channels.end; channel += kTileChannels) {
            uint8_t* to = output + channel * Product::kElementBytes;
            if (channels.end - channel >= kTileChannels) {
                loops.Multiply(product_.PanelOf(channel, pitch), tiles, count, to);
                continue;
            }
            alignas(kCacheLine) uint8_t spill[kMostPixels][kPanelBytes];
            loops.Multiply(product_.PanelOf(channel, kPanelBytes), tiles, count, spill[0]);
            for (unsigned pixel = 0; pixel < count; ++pixel, to += pitch) {
                std::memcpy(to, spill[pixel], (channels.end - channel) * Product::kElementBytes);
            }
        }
    }

    const Layer layer_;
    const Windows windows_;
    Product product_;
    const int block_pixels_;
};

}  // namespace armnn_deploy::kernels
