// Softmax over the channels, in float whatever the tensors' type.
#include <cstring>

#include "reals.hpp"

namespace armnn_deploy::kernels {
namespace {

constexpr int kLanes = 4, kVectorBytes = 16;

// Calls wide(offset) for each block in the first `bytes` of floats, and narrow(offset) for each
// vector of the rest.
template <class Wide, class Narrow>
[[gnu::always_inline]] inline void ForEachPart(intptr_t bytes, Wide wide, Narrow narrow) {
    intptr_t at = 0;
    for (const intptr_t last = bytes - ReadF32::kBytes; at <= last; at += ReadF32::kBytes) wide(at);
    for (; at < bytes; at += kVectorBytes) narrow(at);
}

class Softmax final : public Kernel {
public:
    explicit Softmax(const Layer& layer)
        : input_(layer.input),
          read_(InSteps(layer.input)),
          write_(layer),
          padded_bytes_(RoundUp(input_.channels, kLanes) * sizeof(float)),
          factor_(layer.factor * kLog2OfE * input_.scale) {}

    int ScratchBytes() const override { return RoundUp(input_.channels, kBlock) * sizeof(float); }
    int64_t Cost() const override { return int64_t{input_.Elements()} * 8; }

    void Run(const Buffers& buffers, Share share) const override {
        const Range rows = share.Of(input_.batch * input_.Pixels());
        const int pitch = input_.PixelBytes();
        uint8_t* const room = buffers.scratch;
        for (int row = rows.begin; row < rows.end; ++row) {
            const uint8_t* in = buffers.input + row * pitch;
            uint8_t* out = buffers.output + row * pitch;
            if (input_.type != Type::kFloat) {
                Dequantize(in, room);
                Quantize(room, 1 / Exponentiate(Padded(room), room), out);
            } else if (pitch == padded_bytes_) {
                Scale(out, 1 / Exponentiate(in, out));
            } else {
                std::memcpy(room, in, pitch);
                Scale(room, 1 / Exponentiate(Padded(room), room));
                std::memcpy(out, room, pitch);
            }
        }
    }

private:
    // Whole numbers subtract exactly.
    static Tensor InSteps(Tensor tensor) {
        tensor.scale = 1;
        return tensor;
    }

    // To whole vectors, with a value that adds nothing to the sum.
    uint8_t* Padded(uint8_t* values) const {
        for (int at = input_.channels; at % kLanes; ++at) {
            reinterpret_cast<float*>(values)[at] = -std::numeric_limits<float>::infinity();
        }
        return values;
    }

    // Returns the sum.
    [[gnu::flatten]] float Exponentiate(const uint8_t* in, uint8_t* out) const {
        const ReadF32 read;
        float32x4_t most = LoadFloats(in);
        ForEachPart(
            padded_bytes_,
            [&](intptr_t at) {
                const Reals x = read(in + at);
                most = vmaxq_f32(most, vmaxq_f32(vmaxq_f32(x.a, x.b), vmaxq_f32(x.c, x.d)));
            },
            [&](intptr_t at) { most = vmaxq_f32(most, LoadFloats(in + at)); });
        most = vdupq_n_f32(Highest(most));

        float32x4_t sums = vdupq_n_f32(0);
        const auto power = [&, factor = vdupq_n_f32(factor_)](float32x4_t x) {
            const float32x4_t value = PowerOfTwo(vmulq_f32(vsubq_f32(x, most), factor)).Value();
            sums = vaddq_f32(sums, value);
            return value;
        };
        ForEachPart(
            padded_bytes_, [&](intptr_t at) { WriteF32()(read(in + at).Map(power), out + at); },
            [&](intptr_t at) { StoreFloats(out + at, power(LoadFloats(in + at))); });
        return Total(sums);
    }

    [[gnu::flatten]] void Scale(uint8_t* values, float factor) const {
        const auto times = [factor](float32x4_t x) { return Times(x, factor); };
        ForEachPart(
            padded_bytes_,
            [&](intptr_t at) { WriteF32()(ReadF32()(values + at).Map(times), values + at); },
            [&](intptr_t at) { StoreFloats(values + at, times(LoadFloats(values + at))); });
    }

    // The last block may overlap the one before it.
    [[gnu::flatten]] void Dequantize(const uint8_t* in, uint8_t* values) const {
        const ReadQ8 read = read_;
        const int count = input_.channels;
        if (count < kBlock) {
            uint8_t block[kBlock]{};
            std::memcpy(block, in, count);
            return WriteF32()(read(block), values);
        }
        for (int next = 0; next < count; next += kBlock) {
            const int at = std::min(next, count - kBlock);
            WriteF32()(read(in + at), values + at * sizeof(float));
        }
    }

    [[gnu::flatten]] void Quantize(const uint8_t* values, float factor, uint8_t* out) const {
        WriteQ8 write = write_;
        write.factor = Times(write.factor, factor);
        const int count = input_.channels;
        if (count < kBlock) {
            uint8_t block[kBlock];
            write(ReadF32()(values), block);
            std::memcpy(out, block, count);
            return;
        }
        for (int next = 0; next < count; next += kBlock) {
            const int at = std::min(next, count - kBlock);
            write(ReadF32()(values + at * sizeof(float)), out + at);
        }
    }

    const Tensor input_;
    const ReadQ8 read_;
    const WriteQ8 write_;
    const int padded_bytes_;
    const float factor_;
};

}  // namespace

std::unique_ptr<Kernel> MakeSoftmax(const Layer& layer) { return std::make_unique<Softmax>(layer); }

}  // namespace armnn_deploy::kernels
