// Convolution as a matrix product whose left side is never built: the rows are windows of the
// input, reached through pointers, and the right side is weights, packed in panels of 8 channels.
#pragma once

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
          block_pixels_(BlockPixels(Segments(layer).Depth() * Product::kElementBytes,
                                    Product::kLeastPixels)) {}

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
        const int pitch = output.channels * Product::kElementBytes;
        ForEachBlock(buffers, pixels, [&](const Band& band, Range block, int image) {
            RunBlock(band, block, channels, buffers.scratch,
                     buffers.output + (image * output.Pixels() + block.begin) * pitch);
        });
    }

    // Calls visit(band, block, image) for blocks of at most kMostPixels that cover the `pixels`.
    template <class Visit>
    void ForEachBlock(const Buffers& buffers, Range pixels, Visit visit) const {
        windows_.ForEachBand(buffers, pixels, [&](const Band& band, int image) {
            for (int first = band.pixels.begin; first < band.pixels.end; first += block_pixels_) {
                visit(band, Range{first, std::min(first + block_pixels_, band.pixels.end)}, image);
            }
        });
    }

    void RunBlock(const Band& band, Range pixels, Range channels, uint8_t* scratch,
                  uint8_t* output) const {
        Tile tiles[kMostPixels / kTilePixels];
        Tile* tile = tiles;
        unsigned place = 0;
        windows_.ForEachRun(band, pixels, [&](const uint8_t* window, int, int run) {
            PointAt(window, windows_.Step(), run, tile, place);
        });
        scratch += windows_.ScratchBytes();
        product_.Prepare(tiles, pixels.Size(), scratch);
        product_.Loops().MultiplyChannels(
            tiles, pixels.Size(), channels, Product::kElementBytes, output,
            layer_.output.channels * Product::kElementBytes,
            [&](int channel, int pitch) { return product_.PanelOf(channel, pitch, scratch); });
    }

private:
    const Layer layer_;
    const Windows windows_;
    Product product_;
    const int block_pixels_;
};

}  // namespace armnn_deploy::kernels
