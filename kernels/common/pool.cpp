// Pooling, 16 bytes of channels at a time. Padding does not count.
#include "floating.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

float DivisorFor(const Layer& layer, int count) {
    return layer.pooling == Pooling::kSum ? 1 : static_cast<float>(count);
}

// A reducer is made for a window of `count` pixels. A copy of it takes each vector of channels.
struct MaximumF32 {
    MaximumF32(const Layer&, int) {}
    void Add(const uint8_t* in) { best = vmaxq_f32(best, LoadFloats(in)); }
    void Store(uint8_t* out) const { StoreFloats(out, best); }

    float32x4_t best = vdupq_n_f32(-std::numeric_limits<float>::infinity());
};

struct AverageF32 {
    AverageF32(const Layer& layer, int count) : factor(1 / DivisorFor(layer, count)) {}
    void Add(const uint8_t* in) { sum = vaddq_f32(sum, LoadFloats(in)); }
    void Store(uint8_t* out) const { StoreFloats(out, Times(sum, factor)); }

    float factor;
    float32x4_t sum = vdupq_n_f32(0);
};

struct MaximumQ8 {
    MaximumQ8(const Layer& layer, int) : flip(vdupq_n_s8(SignFlip(layer.input))) {}
    void Add(const uint8_t* in) { best = vmaxq_s8(best, LoadSigned(in, flip)); }
    void Store(uint8_t* out) const { StoreBytes(out, veorq_s8(best, flip)); }

    int8x16_t flip, best = vdupq_n_s8(-128);
};

// Ties go away from zero. Where the encoding stays, LiteRT takes that to be the stored value 0.
struct AverageQ8 {
    AverageQ8(const Layer& layer, int count) : flip(vdupq_n_s8(SignFlip(layer.input))) {
        const bool keeps = layer.pooling == Pooling::kAverage && KeepsEncoding(layer);
        const int origin = keeps ? SignFlip(layer.input) : SignedZero(layer.input);
        factor = layer.input.scale / (layer.output.scale * DivisorFor(layer, count));
        // Exact means are multiples of 1 / count, so a quarter of that outweighs float's own error.
        half = vdupq_n_f32(keeps ? 0.5f + factor / 4 : 0.5f);
        output_origin = vdupq_n_s16(keeps ? origin : SignedZero(layer.output));
        sum0 = sum1 = sum2 = sum3 = vdupq_n_s32(-origin * count);
    }

    void Add(const uint8_t* in) {
        const int8x16_t bytes = LoadSigned(in, flip);
        const int16x8_t low = vmovl_s8(vget_low_s8(bytes)), high = vmovl_s8(vget_high_s8(bytes));
        sum0 = vaddw_s16(sum0, vget_low_s16(low));
        sum1 = vaddw_s16(sum1, vget_high_s16(low));
        sum2 = vaddw_s16(sum2, vget_low_s16(high));
        sum3 = vaddw_s16(sum3, vget_high_s16(high));
    }

    void Store(uint8_t* out) const {
        const auto bytes = [this](int32x4_t low, int32x4_t high) {
            return vqmovn_s16(vqaddq_s16(vcombine_s16(Mean(low), Mean(high)), output_origin));
        };
        StoreBytes(out, veorq_s8(vcombine_s8(bytes(sum0, sum1), bytes(sum2, sum3)), flip));
    }

    int16x4_t Mean(int32x4_t sum) const {
        const float32x4_t real = vcvtq_f32_s32(sum);
        const float32x4_t outward = vbslq_f32(vdupq_n_u32(0x80000000), real, half);
        return vqmovn_s32(vcvtq_s32_f32(AddTimes(outward, real, factor)));
    }

    int8x16_t flip;
    float factor;
    float32x4_t half;
    int16x8_t output_origin;
    int32x4_t sum0, sum1, sum2, sum3;
};

// The part of the input that the window of output `index` covers.
Range Covered(const Axis& axis, int index, int inputs) {
    const int first = index * axis.stride - axis.padding;
    return {std::max(first, 0), std::min(first + axis.size, inputs)};
}

template <class Reducer>
class Pool final : public Kernel {
public:
    explicit Pool(const Layer& layer) : layer_(layer) {}

    int64_t Cost() const override {
        return int64_t{layer_.output.Elements()} * layer_.output.ElementBytes() *
               (layer_.rows.size * layer_.columns.size + 4) / 3;
    }

    void Run(const Buffers& buffers, Share share) const override {
        const Tensor input = layer_.input, output = layer_.output;
        const int pitch = input.PixelBytes(), row_pitch = input.width * pitch;
        const Range part = share.Of(output.height);
        for (int image = 0; image < input.batch; ++image) {
            for (int y = part.begin; y < part.end; ++y) {
                const Range rows = Covered(layer_.rows, y, input.height);
                const uint8_t* in = buffers.input + (image * input.height + rows.begin) * row_pitch;
                uint8_t* out = buffers.output + (image * output.height + y) * output.width * pitch;
                for (int x = 0; x < output.width; ++x, out += pitch) {
                    const Range columns = Covered(layer_.columns, x, input.width);
                    Reduce(in + columns.begin * pitch, rows.Size(), columns.Size(), pitch,
                           row_pitch, Reducer(layer_, rows.Size() * columns.Size()), out);
                }
            }
        }
    }

private:
    static void Reduce(const uint8_t* in, int rows, int columns, int pitch, int row_pitch,
                       const Reducer& empty, uint8_t* out) {
        const int last = pitch - kPoolPixelBytes;
        // The last vector may overlap the one before it.
        for (int at = 0;; at = std::min(at + kPoolPixelBytes, last)) {
            Reducer reducer = empty;
            const uint8_t* row = in + at;
            int rows_left = rows;
            do {
                const uint8_t* pixel = row;
                int left = columns;
                do {
                    reducer.Add(pixel);
                    pixel += pitch;
                } while (--left);
                row += row_pitch;
            } while (--rows_left);
            reducer.Store(out + at);
            if (at == last) return;
        }
    }

    const Layer layer_;
};

}  // namespace

std::unique_ptr<Kernel> MakePool(const Layer& layer) {
    const bool sums = layer.pooling != Pooling::kMaximum;
    if (layer.input.type == Type::kFloat) {
        if (sums) return std::make_unique<Pool<AverageF32>>(layer);
        return std::make_unique<Pool<MaximumF32>>(layer);
    }
    if (sums) return std::make_unique<Pool<AverageQ8>>(layer);
    return std::make_unique<Pool<MaximumQ8>>(layer);
}

}  // namespace armnn_deploy::kernels
