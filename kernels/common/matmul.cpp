// The product of two matrices that both change from run to run, as in attention. The right one is
// packed into panels each time, for the loops that convolutions use.
#include <cstring>

#include "floating.hpp"
#include "product.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

int DepthOf(const Layer& layer) {
    return layer.input_by_depth ? layer.input.width : layer.input.channels;
}

// `from` is the right side's first row, at a panel's first column.
struct PanelsF32 {
    static constexpr int kElementBytes = sizeof(float), kStep = 1;

    explicit PanelsF32(const Layer& layer)
        : depth(DepthOf(layer)), lines(1 + depth), output(layer) {}

    void Pack(Source from, Line<int32_t>* panel, ProductLoops&) const {
        *panel = {};
        CopyRuns(from, {reinterpret_cast<uint8_t*>(panel + 1), kCacheLine}, depth, kCacheLine);
    }
    void Prepare(Tile*, int) const {}

    const int depth, lines;
    const OutputF32 output;
    const ProductLoops loops = kFloatLoops;
};

// The zero points are dealt with as in conv_q8.cpp.
struct PanelsQ8 {
    static constexpr int kElementBytes = 1, kStep = kStepDepth;

    explicit PanelsQ8(const Layer& layer)
        : depth(DepthOf(layer)),
          lines(1 + DivideUp(depth, kStep) + 2),
          left_zero(layer.input.zero_point),
          right_zero(layer.operand.zero_point),
          output(layer) {
        output.PackFactors(layer, 0, factors);
    }

    void Pack(Source from, Line<int32_t>* panel, ProductLoops& chosen) const {
        const auto next = [&] {
            return vreinterpret_s8_u8(vld1_u8((from.first += from.pitch) - from.pitch));
        };
        const auto zipped = [](int8x8_t a, int8x8_t b) {
            const int8x8x2_t halves = vzip_s8(a, b);
            return vcombine_s8(halves.val[0], halves.val[1]);
        };
        int32x4_t low = vdupq_n_s32(-right_zero * depth), high = low;
        int8x16_t lowest_pair = vdupq_n_s8(0);
        Line<int32_t>*line = panel + 1, *end = panel + lines - 2;
        for (; line != end; ++line) {
            const int8x8_t a = next(), b = next(), c = next(), d = next();
            const int16x8_t sums = vaddq_s16(vaddl_s8(a, b), vaddl_s8(c, d));
            low = vaddw_s16(low, vget_low_s16(sums));
            high = vaddw_s16(high, vget_high_s16(sums));
            int8x16x2_t packed;
            if constexpr (kNeighbours == 2) {
                packed = {zipped(a, b), zipped(c, d)};
                lowest_pair = vminq_s8(lowest_pair, vmaxq_s8(packed.val[0], packed.val[1]));
            } else {
                packed = vzipq_s8(zipped(a, c), zipped(b, d));
            }
            vst1q_s32(line->lane, vreinterpretq_s32_s8(packed.val[0]));
            vst1q_s32(line->lane + 4, vreinterpretq_s32_s8(packed.val[1]));
        }
        std::copy_n(factors, 2, end);
        vst1q_s32(panel->lane, vmulq_n_s32(low, -left_zero));
        vst1q_s32(panel->lane + 4, vmulq_n_s32(high, -left_zero));
        if constexpr (kNeighbours == 2) {
            const uint8x16_t overflows = vceqq_s8(lowest_pair, vdupq_n_s8(-128));
            if (Total(vreinterpretq_s32_u32(vpaddlq_u16(vpaddlq_u8(overflows)))))
                chosen = kWideLoops;
        }
    }

    void Prepare(Tile* tiles, int rows) const {
        for (unsigned row = 0; row < static_cast<unsigned>(rows); ++row) {
            Tile& tile = tiles[row / kTilePixels];
            tile.offsets[row % kTilePixels] =
                -right_zero * SumOfBytes(tile.windows[row % kTilePixels], depth);
        }
    }

    const int depth, lines, left_zero, right_zero;
    OutputQ8 output;
    Line<int32_t> factors[2]{};
    const ProductLoops loops = kOffsetLoops;
};

template <class Panels>
class MatMul final : public Kernel {
public:
    explicit MatMul(const Layer& layer)
        : layer_(layer),
          panels_(layer),
          rows_(layer.output.width),
          depth_(DepthOf(layer)),
          columns_(layer.output.channels),
          block_rows_(BlockPixels(depth_ * kBytes, 4 * kTilePixels)) {}

    int ScratchBytes() const override { return PackedBytes() + LeftBytes() + RightBytes(); }
    int64_t Cost() const override { return int64_t{layer_.output.Elements()} * (depth_ + 8) / 4; }

    void Run(const Buffers& buffers, Share share) const override {
        const int per_matrix = DivideUp(columns_, kTileChannels);
        const Range part = share.Of(Matrices(layer_.output) * per_matrix);
        for (int matrix = part.begin / per_matrix; matrix * per_matrix < part.end; ++matrix) {
            const int first = matrix * per_matrix;
            const Range columns{std::max(part.begin - first, 0) * kTileChannels,
                                std::min((part.end - first) * kTileChannels, columns_)};
            if (columns.Size() > 0) RunMatrix(buffers, matrix, columns);
        }
    }

private:
    static constexpr int kBytes = Panels::kElementBytes;

    static int Matrices(const Tensor& tensor) { return tensor.batch * tensor.height; }
    static int OffsetOf(int matrix, const Tensor& tensor) {
        return Matrices(tensor) == 1 ? 0 : matrix * tensor.width * tensor.PixelBytes();
    }

    // The loops read whole steps and whole panels, and so perhaps a little past either matrix.
    int PackedBytes() const {
        return DivideUp(columns_, kTileChannels) * panels_.lines * kCacheLine;
    }
    int LeftBytes() const {
        const bool as_it_lies = !layer_.input_by_depth && depth_ % Panels::kStep == 0;
        return as_it_lies ? 0 : rows_ * depth_ * kBytes + kStepDepth;
    }
    int RightBytes() const {
        const bool as_it_lies =
            layer_.weights_by_depth && depth_ % Panels::kStep == 0 && columns_ % kTileChannels == 0;
        return as_it_lies ? 0
                          : (RoundUp(depth_, Panels::kStep) * columns_ + kTileChannels) * kBytes;
    }

    // Gives a matrix of `rows` by `columns` in `room`, with zeros after it, if there is any room.
    static const uint8_t* Staged(const uint8_t* matrix, int rows, int columns, bool transposed,
                                 uint8_t* room, int room_bytes) {
        if (room_bytes == 0) return matrix;
        const int bytes = rows * columns * kBytes;
        if (transposed) {
            Transpose({matrix, rows * kBytes}, {room, columns * kBytes}, columns, rows, kBytes);
        } else {
            std::memcpy(room, matrix, bytes);
        }
        std::memset(room + bytes, 0, room_bytes - bytes);
        return room;
    }

    void RunMatrix(const Buffers& buffers, int matrix, Range columns) const {
        uint8_t* room = buffers.scratch + PackedBytes();
        const uint8_t* left = Staged(buffers.input + OffsetOf(matrix, layer_.input), rows_, depth_,
                                     layer_.input_by_depth, room, LeftBytes());
        const uint8_t* right =
            Staged(buffers.operand + OffsetOf(matrix, layer_.operand), depth_, columns_,
                   !layer_.weights_by_depth, room + LeftBytes(), RightBytes());
        const int pitch = columns_ * kBytes;
        const auto lines_of = [&](unsigned column) {
            return reinterpret_cast<Line<int32_t>*>(buffers.scratch) +
                   column / kTileChannels * panels_.lines;
        };
        ProductLoops loops = panels_.loops;
        for (int column = columns.begin; column < columns.end; column += kTileChannels) {
            panels_.Pack({right + column * kBytes, pitch}, lines_of(column), loops);
        }
        const auto panel_of = [&](int column, int out_pitch) {
            return Panel{lines_of(column), DivideUp(depth_, Panels::kStep),
                         nullptr,          nullptr,
                         &panels_.output,  out_pitch};
        };
        uint8_t* out = buffers.output + matrix * rows_ * pitch;
        for (int row = 0; row < rows_; row += block_rows_) {
            const int count = std::min(block_rows_, rows_ - row);
            Tile tiles[kMostPixels / kTilePixels], *tile = tiles;
            unsigned place = 0;
            PointAt(left + row * depth_ * kBytes, depth_ * kBytes, count, tile, place);
            panels_.Prepare(tiles, count);
            loops.MultiplyChannels(tiles, count, columns, kBytes, out + row * pitch, pitch,
                                   panel_of);
        }
    }

    const Layer layer_;
    const Panels panels_;
    const int rows_, depth_, columns_, block_rows_;
};

}  // namespace

std::unique_ptr<Kernel> MakeMatMulQ8(const Layer& layer) {
    return std::make_unique<MatMul<PanelsQ8>>(layer);
}

std::unique_ptr<Kernel> MakeMatMulF32(const Layer& layer) {
    return std::make_unique<MatMul<PanelsF32>>(layer);
}

}  // namespace armnn_deploy::kernels
