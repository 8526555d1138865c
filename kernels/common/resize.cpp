// Resizing, with LiteRT's choice of pixels.
#include <cmath>
#include <cstring>

#include "copying.hpp"
#include "reals.hpp"

namespace armnn_deploy::kernels {
namespace {

float Spacing(Sampling sampling, int inputs, int outputs) {
    const int ends = sampling == Sampling::kAlignedCorners && outputs > 1;
    return static_cast<float>(inputs - ends) / static_cast<float>(outputs - ends);
}

// The input that is nearest to each output, along one axis.
std::vector<int> NearestAlong(Sampling sampling, int inputs, int outputs) {
    const float spacing = Spacing(sampling, inputs, outputs);
    const float offset = sampling == Sampling::kHalfPixels ? 0.5f : 0;
    std::vector<int> nearest(outputs);
    for (int output = 0; output < outputs; ++output) {
        const float at = (static_cast<float>(output) + offset) * spacing;
        const float whole = sampling == Sampling::kAlignedCorners ? std::round(at) : at;
        nearest[output] = std::min(static_cast<int>(whole), inputs - 1);
    }
    return nearest;
}

class Nearest final : public Kernel {
public:
    explicit Nearest(const Layer& layer)
        : input_(layer.input),
          output_(layer.output),
          rows_(NearestAlong(layer.sampling, input_.height, output_.height)),
          columns_(NearestAlong(layer.sampling, input_.width, output_.width)),
          divisor_(output_.width / input_.width) {
        for (int x = 0; x < output_.width && divisor_; ++x) {
            if (columns_[x] != x / divisor_ || output_.width % input_.width) divisor_ = 0;
        }
    }

    int64_t Cost() const override { return output_.Bytes() / 4; }

    void Run(const Buffers& buffers, Share share) const override {
        const Range part = share.Of(output_.height);
        const int pixel = input_.PixelBytes(), pitch = output_.width * pixel;
        for (int image = 0; image < input_.batch; ++image) {
            for (int y = part.begin; y < part.end; ++y) {
                uint8_t* out = buffers.output + (image * output_.height + y) * pitch;
                if (y > part.begin && rows_[y] == rows_[y - 1]) {
                    std::memcpy(out, out - pitch, pitch);
                } else {
                    Stretch(
                        buffers.input + (image * input_.height + rows_[y]) * input_.width * pixel,
                        out, pixel);
                }
            }
        }
    }

private:
    void Stretch(const uint8_t* in, uint8_t* out, int pixel) const {
        for (int copy = 0; copy < divisor_; ++copy) {
            CopyRuns({in, pixel}, {out + copy * pixel, divisor_ * pixel}, input_.width, pixel);
        }
        if (divisor_) return;
        for (int x = 0; x < output_.width; ++x)
            std::memcpy(out + x * pixel, in + columns_[x] * pixel, pixel);
    }

    const Tensor input_, output_;
    const std::vector<int> rows_, columns_;
    int divisor_;  // of an output's column, if that gives its input's; else 0
};

// The inputs on either side of an output, and how much the second counts.
struct Between {
    int first, second;
    float weight;
};

std::vector<Between> BetweenAlong(Sampling sampling, int inputs, int outputs, int pitch) {
    const float spacing = Spacing(sampling, inputs, outputs);
    const float offset = sampling == Sampling::kHalfPixels ? 0.5f : 0;
    std::vector<Between> all(outputs);
    for (int output = 0; output < outputs; ++output) {
        const float at = std::max((static_cast<float>(output) + offset) * spacing - offset, 0.0f);
        const int first = std::min(static_cast<int>(at), inputs - 1);
        const float weight = at - static_cast<float>(first);
        all[output] = {first * pitch, std::min(first + (weight > 0), inputs - 1) * pitch, weight};
    }
    return all;
}

float32x4_t Blend(float32x4_t first, float32x4_t second, float32x4_t weight) {
    return MultiplyAdd(first, vsubq_f32(second, first), weight);
}

// Each input row is stretched once, in real numbers. An output row is a blend of two of those.
template <class Read, class Write>
class Bilinear final : public Kernel {
public:
    explicit Bilinear(const Layer& layer)
        : input_(layer.input),
          output_(layer.output),
          read_(input_),
          write_(layer),
          rows_(BetweenAlong(layer.sampling, input_.height, output_.height, 1)),
          columns_(BetweenAlong(layer.sampling, input_.width, output_.width, input_.channels * 4)) {
    }

    int ScratchBytes() const override { return RowRoom(input_) + 2 * RowRoom(output_); }
    int64_t Cost() const override { return int64_t{output_.Elements()} * 2; }

    void Run(const Buffers& buffers, Share share) const override {
        const Range part = share.Of(output_.height);
        const int in_pitch = input_.width * input_.PixelBytes();
        const int out_pitch = output_.width * output_.PixelBytes();
        for (int image = 0; image < input_.batch; ++image) {
            int held[] = {-1, -1};  // an even row and an odd one
            const auto stretched = [&](int row) {
                uint8_t* room = buffers.scratch + RowRoom(input_) + row % 2 * RowRoom(output_);
                if (held[row % 2] == row) return room;
                held[row % 2] = row;
                ReadRow(buffers.input + (image * input_.height + row) * in_pitch, in_pitch,
                        buffers.scratch);
                Stretch(buffers.scratch, room);
                return room;
            };
            for (int y = part.begin; y < part.end; ++y) {
                WriteRow(stretched(rows_[y].first), stretched(rows_[y].second), rows_[y].weight,
                         buffers.output + (image * output_.height + y) * out_pitch, out_pitch);
            }
        }
    }

private:
    static int RowRoom(const Tensor& tensor) {
        return (DivideUp(tensor.width * tensor.channels, kBlock) + 1) * ReadF32::kBytes;
    }

    void ReadRow(const uint8_t* in, int bytes, uint8_t* to) const {
        const Read read = read_;
        const WriteF32 write;
        for (; bytes >= Read::kBytes;
             bytes -= Read::kBytes, in += Read::kBytes, to += write.kBytes) {
            write(read(in), to);
        }
        alignas(float) uint8_t last[Read::kBytes]{};
        std::memcpy(last, in, bytes);
        write(read(last), to);
    }

    // Strictly left to right, so that each pixel covers what the one before it spilled.
    void Stretch(const uint8_t* row, uint8_t* to) const {
        const intptr_t bytes = input_.channels * sizeof(float);
        for (const Between& column : columns_) {
            const uint8_t *first = row + column.first, *second = row + column.second;
            const float32x4_t weight = vdupq_n_f32(column.weight);
            intptr_t at = 0;
            do {
                StoreFloats(to + at,
                            Blend(LoadFloats(first + at), LoadFloats(second + at), weight));
            } while ((at += 16) < bytes);
            to += bytes;
        }
    }

    void WriteRow(const uint8_t* upper, const uint8_t* lower, float weight, uint8_t* out,
                  int bytes) const {
        const ReadF32 read;
        const Write write = write_;
        const auto blend = [lanes = vdupq_n_f32(weight)](float32x4_t a, float32x4_t b) {
            return Blend(a, b, lanes);
        };
        for (; bytes >= Write::kBytes; bytes -= Write::kBytes, out += Write::kBytes) {
            write(read(upper).Map(read(lower), blend), out);
            upper += read.kBytes;
            lower += read.kBytes;
        }
        alignas(float) uint8_t last[Write::kBytes];
        write(read(upper).Map(read(lower), blend), last);
        std::memcpy(out, last, bytes);
    }

    const Tensor input_, output_;
    const Read read_;
    const Write write_;
    const std::vector<Between> rows_, columns_;
};

}  // namespace

std::unique_ptr<Kernel> MakeNearest(const Layer& layer) { return std::make_unique<Nearest>(layer); }

std::unique_ptr<Kernel> MakeBilinear(const Layer& layer) {
    if (layer.input.type == Type::kFloat)
        return std::make_unique<Bilinear<ReadF32, WriteF32>>(layer);
    return std::make_unique<Bilinear<ReadQ8, WriteQ8>>(layer);
}

}  // namespace armnn_deploy::kernels
