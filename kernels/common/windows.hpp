// Finds each output pixel's window in the input, without im2col.
//
// Where the input needs padding or converting, a band of its rows is staged in scratch memory,
// once, while im2col would copy each value for every tap. Otherwise it is read where it lies.
// Either way every window has the same layout, so the inner loops know nothing of edges.
#pragma once

#include "kernel.hpp"

namespace armnn_deploy::kernels {

struct Staging {
    // Converts `count` input values. It reads no further, and may write kSlack bytes further.
    using Convert = void (*)(const Layer& layer, const uint8_t* from, uint8_t* to, int count);
    static constexpr int kSlack = 32;

    Convert convert;
    int pixel_bytes;
    uint8_t padding;  // the byte that fills the border
    bool optional;    // whether the input as it lies will do, if it needs no border
};

// A Staging::Convert that changes nothing.
void StageUnchanged(const Layer& layer, const uint8_t* from, uint8_t* to, int count);

// Output pixels whose windows are in memory together.
struct Band {
    Range pixels;  // within one image
    const uint8_t* rows;
    int first_row;  // the output row whose windows start at `rows`
};

class Windows {
public:
    // A band holds a multiple of `unit` pixels, unless it is the last.
    Windows(const Layer& layer, const Staging& staging, int unit);

    int PixelPitch() const { return staging_.pixel_bytes; }
    int RowPitch() const { return row_pitch_; }
    int ScratchBytes() const;

    // Calls visit(band, image) until the `pixels` of every image are covered.
    template <class Visit>
    void ForEachBand(const Buffers& buffers, Range pixels, Visit visit) const {
        for (int image = 0; image < layer_.input.batch; ++image) {
            for (int first = pixels.begin; first < pixels.end; first += band_pixels_) {
                const Range part{first, std::min(first + band_pixels_, pixels.end)};
                visit(Stage(buffers, image, part), image);
            }
        }
    }

    // Calls visit(window, pixel, count) for each row's run of `pixels`, which lie in `band`.
    template <class Visit>
    void ForEachRun(const Band& band, Range pixels, Visit visit) const {
        const int width = layer_.output.width, row = RowOf(pixels.begin);
        const int row_step = layer_.rows.stride * row_pitch_, step = Step();
        const uint8_t* start = band.rows + (row - band.first_row) * row_step;
        for (int pixel = pixels.begin, column = pixel - row * width; pixel < pixels.end;) {
            const int count = std::min(width - column, pixels.end - pixel);
            visit(start + column * step, pixel, count);
            pixel += count;
            column = 0;
            start += row_step;
        }
    }

    // Bytes from one window to the next in its row.
    int Step() const { return layer_.columns.stride * PixelPitch(); }

    // For a reader that takes `advance` bytes at each tap, and every `columns_at_once`th tap of a
    // row: how far it then is to the next tap. The last entry leads back to the window's start.
    std::vector<int32_t> Jumps(int advance, int columns_at_once) const;

private:
    int RowOf(int pixel) const {
        return pixel < layer_.output.width ? 0 : pixel / layer_.output.width;
    }
    Band Stage(const Buffers& buffers, int image, Range pixels) const;

    const Layer& layer_;
    Staging staging_;
    bool in_place_;
    int row_pitch_;
    int band_pixels_;
};

}  // namespace armnn_deploy::kernels
