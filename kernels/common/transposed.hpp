// Transposed convolution, with no multiplication by the zeros between its inputs. The outputs whose
// positions leave the same remainders by the strides meet the same taps: each such phase is a plain
// convolution.
#pragma once

#include "convolution.hpp"

namespace armnn_deploy::kernels {

// The outputs `first`, `first + stride` and so on, along one axis.
struct Phase {
    Phase(const Axis& whole, int first, int all_outputs)
        : first(first), outputs(DivideUp(all_outputs - first, whole.stride)), whole(whole) {
        const int lowest_tap = (first + whole.padding) % whole.stride;
        const int ahead = (first + whole.padding) / whole.stride;
        const int size = std::max(DivideUp(whole.size - lowest_tap, whole.stride), ahead + 1);
        window = {size, 1, 1, size - 1 - ahead};
        highest_tap = lowest_tap + (size - 1) * whole.stride;
    }

    // The filter's tap for a place in the window. Past its end, the weights are zero.
    int Tap(int place) const { return highest_tap - place * whole.stride; }

    int first, outputs, highest_tap;
    Axis whole, window;
};

template <class Product>
class Transposed final : public Kernel {
public:
    explicit Transposed(const Layer& layer) : layer_(layer) {
        const Tensor& output = layer.output;
        for (int y = 0; y < std::min(layer.rows.stride, output.height); ++y) {
            for (int x = 0; x < std::min(layer.columns.stride, output.width); ++x) {
                const Phase rows(layer.rows, y, output.height),
                    columns(layer.columns, x, output.width);
                Layer plain = layer;
                plain.rows = rows.window;
                plain.columns = columns.window;
                plain.output.height = rows.outputs;
                plain.output.width = columns.outputs;
                parts_.push_back({rows, columns, std::make_unique<Convolution<Product>>(plain)});
                own_scratch_ = std::max(own_scratch_, parts_.back().plain->ScratchBytes());
            }
        }
        own_scratch_ = RoundUp(own_scratch_, kCacheLine);
    }

    bool HasWeights() const override { return true; }
    void Pack(const void* weights, const void* bias) override {
        const int tap_bytes = layer_.input.PixelBytes(), channels = layer_.output.channels;
        const int height = layer_.rows.size, width = layer_.columns.size;
        for (const auto& [rows, columns, plain] : parts_) {
            const int filter_bytes = rows.window.size * columns.window.size * tap_bytes;
            std::vector<uint8_t> own(channels * filter_bytes, layer_.operand.zero_point);
            uint8_t* to = own.data();
            for (int y = 0; y < rows.window.size; ++y) {
                for (int x = 0; x < columns.window.size; ++x, to += tap_bytes) {
                    if (rows.Tap(y) >= height || columns.Tap(x) >= width) continue;
                    const int tap = rows.Tap(y) * width + columns.Tap(x);
                    CopyRuns({static_cast<const uint8_t*>(weights) + tap * tap_bytes,
                              height * width * tap_bytes},
                             {to, filter_bytes}, channels, tap_bytes);
                }
            }
            plain->Pack(own.data(), bias);
        }
    }

    int ScratchBytes() const override {
        return own_scratch_ + kMostPixels * layer_.output.PixelBytes();
    }
    int64_t Cost() const override {
        int64_t cost = 0;
        for (const Part& part : parts_) cost += part.plain->Cost();
        return cost;
    }

    void Run(const Buffers& buffers, Share share) const override {
        uint8_t* results = buffers.scratch + own_scratch_;
        for (const Part& part : parts_) {
            const Range pixels = share.Of(part.rows.outputs * part.columns.outputs, kTilePixels);
            part.plain->ForEachBlock(
                buffers, pixels, [&](const Band& band, Range block, int image) {
                    part.plain->RunBlock(band, block, {0, layer_.output.channels}, buffers.scratch,
                                         results);
                    Spread(part, block, results,
                           buffers.output +
                               image * layer_.output.Pixels() * layer_.output.PixelBytes());
                });
        }
    }

private:
    struct Part {
        Phase rows, columns;
        std::unique_ptr<Convolution<Product>> plain;
    };

    void Spread(const Part& part, Range block, const uint8_t* results, uint8_t* image) const {
        const int pitch = layer_.output.PixelBytes(), width = part.columns.outputs;
        int row = block.begin / width, column = block.begin - row * width;
        for (int left = block.Size(); left > 0; ++row, column = 0) {
            const int count = std::min(left, width - column);
            const int y = part.rows.first + row * layer_.rows.stride;
            const int x = part.columns.first + column * layer_.columns.stride;
            CopyRuns({results, pitch},
                     {image + (y * layer_.output.width + x) * pitch, layer_.columns.stride * pitch},
                     count, pitch);
            results += count * pitch;
            left -= count;
        }
    }

    const Layer layer_;
    std::vector<Part> parts_;
    int own_scratch_ = 0;
};

}  // namespace armnn_deploy::kernels
