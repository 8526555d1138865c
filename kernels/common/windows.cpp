#include "windows.hpp"

#include <cstring>

#include "loops.hpp"
#include "neon.hpp"

namespace armnn_deploy::kernels {
namespace {

bool NeedsBorder(const Axis& axis, int inputs, int outputs) {
    return axis.padding > 0 || axis.Span(outputs) > inputs;
}

// May write up to 15 bytes too many.
void Fill(uint8_t* to, int bytes, uint8x16_t value) {
    for (const uint8_t* end = to + bytes; to < end; to += 16) vst1q_u8(to, value);
}

}  // namespace

void StageUnchanged(const Layer& layer, const uint8_t* from, uint8_t* to, int count) {
    const int bytes = count * layer.input.ElementBytes();
    const int whole = bytes / kCopyBlock * kCopyBlock;
    if (whole) armnn_deploy_copy(from, to, whole / kCopyBlock);
    if (whole < bytes) std::memcpy(to + whole, from + whole, bytes - whole);
}

Windows::Windows(const Layer& layer, const Staging& staging, int unit)
    : layer_(layer),
      staging_(staging),
      in_place_(staging.optional &&
                !NeedsBorder(layer.rows, layer.input.height, layer.output.height) &&
                !NeedsBorder(layer.columns, layer.input.width, layer.output.width)),
      row_pitch_(PixelPitch() *
                 (in_place_ ? layer.input.width : layer.columns.Span(layer.output.width))),
      band_pixels_(layer.output.Pixels()) {
    if (in_place_) return;
    // Neighbouring bands overlap. Even if that overflows L1, stage no row more than twice.
    const int fitting = (kHalfOfL1 / row_pitch_ - layer.rows.Extent()) / layer.rows.stride + 1;
    const int rows = std::max(fitting, DivideUp(layer.rows.Extent(), layer.rows.stride));
    band_pixels_ = RoundUp(std::min(rows, layer.output.height) * layer.output.width, unit);
}

int Windows::ScratchBytes() const {
    if (in_place_) return 0;
    // A band may start in the middle of a row.
    const int rows =
        std::min(DivideUp(band_pixels_, layer_.output.width) + 1, layer_.output.height);
    return RoundUp(layer_.rows.Span(rows) * row_pitch_ + Staging::kSlack, kCacheLine);
}

std::vector<int32_t> Windows::Jumps(int advance, int columns_at_once) const {
    std::vector<int32_t> jumps(layer_.rows.size * layer_.columns.size / columns_at_once);
    int position = 0, index = 0;
    for (int row = 0; row < layer_.rows.size; ++row) {
        for (int column = 0; column < layer_.columns.size; column += columns_at_once, ++index) {
            const int tap = row * layer_.rows.dilation * row_pitch_ +
                            column * layer_.columns.dilation * PixelPitch();
            if (index > 0) jumps[index - 1] = tap - position;
            position = tap + advance;
        }
    }
    jumps.back() = -position;
    return jumps;
}

Band Windows::Stage(const Buffers& buffers, int image, Range pixels) const {
    const Tensor& input = layer_.input;
    const int input_pitch = input.width * input.PixelBytes();
    const uint8_t* source = buffers.input + image * input.height * input_pitch;
    if (in_place_) return {pixels, source, 0};

    const int width = layer_.columns.Span(layer_.output.width);
    const int before = std::min(layer_.columns.padding, width);
    const int copied = std::min(input.width, width - before);
    const int before_bytes = before * PixelPitch(), filled = before_bytes + copied * PixelPitch();
    const uint8_t padding = staging_.padding;

    const int first_row = RowOf(pixels.begin);
    const int top = first_row * layer_.rows.stride - layer_.rows.padding;
    const int bottom = top + layer_.rows.Span(RowOf(pixels.end - 1) - first_row + 1);
    uint8_t* to = buffers.scratch;
    // Strictly left to right, so that each write covers what the one before it spilled.
    for (int row = top; row < bottom; ++row, to += row_pitch_) {
        if (row < 0 || row >= input.height) {
            Fill(to, row_pitch_, vdupq_n_u8(padding));
            continue;
        }
        Fill(to, before_bytes, vdupq_n_u8(padding));
        staging_.convert(layer_, source + row * input_pitch, to + before_bytes,
                         copied * input.channels);
        Fill(to + filled, row_pitch_ - filled, vdupq_n_u8(padding));
    }
    return {pixels, buffers.scratch, first_row};
}

}  // namespace armnn_deploy::kernels
