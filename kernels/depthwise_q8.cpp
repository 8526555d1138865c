// 8-bit depthwise convolution. Inputs and weights lose their zero points and widen to 16 bits
// once, so the loop is the same for int8 and uint8, and nothing but VMLAL, at one cycle each.
#include "depthwise.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

asm(R"(
low_tap0 .req d0
high_tap0 .req d1
low_tap1 .req d2
high_tap1 .req d3
low_tap2 .req d4
high_tap2 .req d5

.macro load_taps count, weights
    .if \count == 1
        vld1.16 {q0}, [\weights:128]!
    .else
        vldmia \weights!, {q0-q2}
    .endif
.endm

.macro load_input from, advance
    vld1.16 {q3}, [\from], \advance
.endm

.macro accumulate pixel, tap
    vmlal.s16 low_sum\pixel, d6, low_tap\tap
    vmlal.s16 high_sum\pixel, d7, high_tap\tap
.endm

.macro finish weights, output, spare
    finish_tile_q8 \weights, \output, \spare
.endm

.macro store pixel, address:vararg
    vst1.8 {d\pixel}, \address
.endm
)");

int Centred(uint8_t byte, const Tensor& tensor) {
    return (tensor.type == Type::kUint8 ? byte : static_cast<int8_t>(byte)) - tensor.zero_point;
}

void StageRepeated(const Layer& layer, const uint8_t* from, uint8_t* to, int count) {
    const int repeats = layer.output.channels / layer.input.channels;
    const int8x8_t flip = vdup_n_s8(SignFlip(layer.input));
    const int8x8_t zero = vdup_n_s8(static_cast<int8_t>(SignedZero(layer.input)));
    auto* wide = reinterpret_cast<int16_t*>(to);
    for (const uint8_t* end = from + count; from < end; ++from, wide += repeats) {
        const int16x8_t value =
            vsubl_s8(veor_s8(vreinterpret_s8_u8(vld1_dup_u8(from)), flip), zero);
        vst1q_s16(wide, value);
        for (int done = 8; done < repeats; done += 8) vst1q_s16(wide + done, value);
    }
}

template <bool kSigned>
void StageWidened(const Layer& layer, const uint8_t* from, uint8_t* to, int count) {
    constexpr int kBlock = 32;
    if (count < kBlock) return StageRepeated(layer, from, to, count);
    const uint8x8_t zero = vdup_n_u8(static_cast<uint8_t>(layer.input.zero_point));
    const auto widen = [zero](const uint8_t* bytes, uint8_t* halves, int blocks) {
        asm volatile(R"(
        1:  pld [%[bytes], #192]
            vld1.8 {q0, q1}, [%[bytes]]!
            subs %[blocks], #1
            .if %c[is_signed]
                vsubl.s8 q8, d0, %P[zero]
                vsubl.s8 q9, d1, %P[zero]
                vsubl.s8 q10, d2, %P[zero]
                vsubl.s8 q11, d3, %P[zero]
            .else
                vsubl.u8 q8, d0, %P[zero]
                vsubl.u8 q9, d1, %P[zero]
                vsubl.u8 q10, d2, %P[zero]
                vsubl.u8 q11, d3, %P[zero]
            .endif
            vst1.16 {q8, q9}, [%[halves]]!
            vst1.16 {q10, q11}, [%[halves]]!
            bne 1b
            )"
                     : [bytes] "+&r"(bytes), [halves] "+&r"(halves), [blocks] "+&r"(blocks)
                     : [zero] "w"(zero), [is_signed] "i"(kSigned)
                     : "q0", "q1", "q8", "q9", "q10", "q11", "cc", "memory");
    };
    widen(from, to, count / kBlock);
    if (count % kBlock) widen(from + count - kBlock, to + 2 * (count - kBlock), 1);
}

struct ElementQ8 {
    static constexpr int kGroupBytes = kTileChannels;
    static constexpr int kStagedGroupBytes = kTileChannels * sizeof(int16_t);

    static Staging StagingFor(const Layer& layer) {
        Staging::Convert convert =
            layer.input.type == Type::kInt8 ? StageWidened<true> : StageWidened<false>;
        if (layer.output.channels != layer.input.channels) convert = StageRepeated;
        return {convert, layer.output.channels * 2, 0, false};
    }

    explicit ElementQ8(const Layer& layer) : layer(layer), output(layer) {}

    // A group is a line of biases, half a line for each tap, and two lines of factors.
    void Pack(const void* weights, const void* bias) {
        const int channels = layer.output.channels, taps = layer.rows.size * layer.columns.size;
        const int group_bytes = 3 * kCacheLine + taps * kStagedGroupBytes;
        lines.resize(DivideUp(DivideUp(channels, kTileChannels) * group_bytes, kCacheLine));
        auto* to = reinterpret_cast<uint8_t*>(lines.data());
        const auto append = [&to](const auto& values) {
            std::memcpy(to, &values, sizeof values);
            to += sizeof values;
        };
        for (int first = 0; first < channels; first += kTileChannels) {
            const int lanes = std::min(kTileChannels, channels - first);
            Line<int32_t> biases{}, factors[2]{};
            if (bias) std::copy_n(static_cast<const int32_t*>(bias) + first, lanes, biases.lane);
            append(biases);
            for (int tap = 0; tap < taps; ++tap) {
                const auto* from = static_cast<const uint8_t*>(weights) + tap * channels + first;
                int16_t centred[kTileChannels]{};
                for (int lane = 0; lane < lanes; ++lane) {
                    centred[lane] = static_cast<int16_t>(Centred(from[lane], layer.operand));
                }
                append(centred);
            }
            output.PackFactors(layer, first, factors);
            append(factors);
        }
    }

    const Layer& layer;
    OutputQ8 output;
    std::vector<Line<int32_t>> lines;
};

}  // namespace

std::unique_ptr<Kernel> MakeDepthwiseQ8(const Layer& layer) {
    return std::make_unique<Depthwise<ElementQ8>>(layer);
}

}  // namespace armnn_deploy::kernels
