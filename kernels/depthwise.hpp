// Depthwise convolution, for any element type. The file that includes this one defines, for groups
// of 8 channels, the registers low_tap0 to high_tap2 and these assembler macros:
//
//     load_taps count, weights     the next 1 or 3 taps' weights
//     load_input from, advance     one pixel's input
//     accumulate pixel, tap        adds that input times a tap to a pixel's sums
//     finish weights, output, spare
//     store pixel, address
//
// Both loops add a pixel's taps in the same order, so it does not matter which one it goes to.
#pragma once

#include <cstring>

#include "tile.hpp"
#include "windows.hpp"

namespace armnn_deploy::kernels {

// Four pixels that follow one another in a row.
struct Strip {
    const uint8_t* window;
    uint8_t* out;
};

// Four pixels from anywhere.
struct Scatter {
    const uint8_t* windows[kTilePixels];
    uint8_t* outs[kTilePixels];
};

struct DepthwiseJob {
    const void* weights;
    const void* output;  // an OutputQ8 or OutputF32
    int pixel_pitch, row_pitch, out_pitch;
    const int32_t* jumps;  // from tap to tap; the last, to the next group's first
    int taps;
};

// A strip's windows overlap, so each row takes 6 or 9 loads for its 12 products.
template <class Element, int kStride>
[[gnu::noinline]] void Depthwise3x3(DepthwiseJob job, const Strip* strip, const Strip* end) {
    constexpr int kColumns = 3 * kStride + 3;
    const int next_row = job.row_pitch - (kColumns - 1) * job.pixel_pitch;
    const int next_group =
        Element::kStagedGroupBytes - 2 * job.row_pitch - (kColumns - 1) * job.pixel_pitch;
    const void *weights, *in, *out, *out_end, *spare;
    int steps;
    asm volatile(
        R"(
    1:  ldr %[in], [%[strip]], #4
        ldr %[out], [%[strip]], #4
        ldr %[weights], %[first_weights]
        add %[out_end], %[out], %[out_pitch]

    2:  start_from_bias %[weights]          @ a group of channels
        .irp row, 0, 1, 2
            load_taps 3, %[weights]
            .irp column, 0, 1, 2, 3, 4, 5, 6, 7, 8
                .if \column < %c[columns] - 1
                    load_input %[in], %[pixel_pitch]
                .elseif \column == %c[columns] - 1 && \row < 2
                    load_input %[in], %[next_row]
                .elseif \column == %c[columns] - 1
                    load_input %[in], %[next_group]
                .endif
                .irp tap, 0, 1, 2
                    .irp pixel, 0, 1, 2, 3
                        .if \pixel * %c[stride] + \tap == \column
                            accumulate \pixel, \tap
                        .endif
                    .endr
                .endr
            .endr
        .endr
        ldr %[spare], %[output]
        finish %[weights], %[spare], %[steps]
        mov %[spare], %[out]
        .irp pixel, 0, 1, 2, 3
            store \pixel, [%[spare]], %[out_pitch]
        .endr
        add %[out], %[group_bytes]
        cmp %[out], %[out_end]
        bne 2b

        ldr %[spare], %[end]
        cmp %[strip], %[spare]
        bne 1b
        )"
        : [strip] "+&r"(strip), [weights] "=&r"(weights), [in] "=&r"(in), [out] "=&r"(out),
          [out_end] "=&r"(out_end), [spare] "=&r"(spare), [steps] "=&r"(steps)
        : [pixel_pitch] "r"(job.pixel_pitch), [next_row] "r"(next_row),
          [next_group] "r"(next_group), [out_pitch] "r"(job.out_pitch), [end] "m"(end),
          [first_weights] "m"(job.weights), [output] "m"(job.output), [stride] "i"(kStride),
          [columns] "i"(kColumns), [group_bytes] "i"(Element::kGroupBytes)
        : ARMNN_DEPLOY_ALL_NEON, "cc", "memory");
}

// Any size, stride and dilation.
template <class Element>
[[gnu::noinline]] void DepthwiseAny(DepthwiseJob job, const Scatter& pixels) {
    const uint8_t *in0 = pixels.windows[0], *in1 = pixels.windows[1];
    const uint8_t *in2 = pixels.windows[2], *in3 = pixels.windows[3];
    const void *weights = job.weights, *jump;
    int offset = 0, left, spare;
    asm volatile(R"(
    1:  start_from_bias %[weights]          @ a group of channels
        ldr %[jump], %[jumps]
        ldr %[left], %[taps]
    2:  ldr %[spare], [%[jump]], #4         @ a tap
        load_taps 1, %[weights]
        load_input %[in0], %[spare]
        accumulate 0, 0
        load_input %[in1], %[spare]
        accumulate 1, 0
        load_input %[in2], %[spare]
        accumulate 2, 0
        load_input %[in3], %[spare]
        accumulate 3, 0
        subs %[left], #1
        bne 2b

        ldr %[spare], %[output]
        finish %[weights], %[spare], %[left]
        .irp pixel, 0, 1, 2, 3
            ldr %[spare], [%[outs], #4 * \pixel]
            add %[spare], %[offset]
            store \pixel, [%[spare]]
        .endr
        ldr %[spare], %[out_pitch]
        add %[offset], %[group_bytes]
        cmp %[offset], %[spare]
        bne 1b
        )"
                 : [in0] "+&r"(in0), [in1] "+&r"(in1), [in2] "+&r"(in2), [in3] "+&r"(in3),
                   [weights] "+&r"(weights), [offset] "+&r"(offset), [jump] "=&r"(jump),
                   [left] "=&r"(left), [spare] "=&r"(spare)
                 : [outs] "r"(pixels.outs), [jumps] "m"(job.jumps), [taps] "m"(job.taps),
                   [output] "m"(job.output), [out_pitch] "m"(job.out_pitch),
                   [group_bytes] "i"(Element::kGroupBytes)
                 : ARMNN_DEPLOY_ALL_NEON, "cc", "memory");
}

// `Element` holds the packed weights. Its staging repeats each input channel for a depth
// multiplier, so that input and output channels always pair up.
template <class Element>
class Depthwise final : public Kernel {
public:
    explicit Depthwise(const Layer& layer)
        : layer_(layer),
          windows_(layer_, Element::StagingFor(layer_), 1),
          element_(layer_),
          jumps_(windows_.Jumps(0, 1)),
          out_pitch_(DivideUp(layer.output.channels, kTileChannels) * Element::kGroupBytes),
          run_strips_(StripLoopFor(layer)) {
        jumps_.back() += Element::kStagedGroupBytes;
    }

    bool HasWeights() const override { return true; }
    void Pack(const void* weights, const void* bias) override { element_.Pack(weights, bias); }
    int ScratchBytes() const override {
        return windows_.ScratchBytes() + (Spills() ? kBlockPixels * out_pitch_ : 0);
    }
    int64_t Cost() const override {
        return int64_t{layer_.output.Elements()} * (static_cast<int>(jumps_.size()) + 4) / 3;
    }

    void Run(const Buffers& buffers, Share share) const override {
        const Tensor& output = layer_.output;
        const int unit = output.height >= share.count ? output.width : kTilePixels;
        const int pitch = output.PixelBytes();
        windows_.ForEachBand(
            buffers, share.Of(output.Pixels(), unit), [&](const Band& band, int image) {
                for (int first = band.pixels.begin; first < band.pixels.end;
                     first += kBlockPixels) {
                    const Range block{first, std::min(first + kBlockPixels, band.pixels.end)};
                    uint8_t* to = buffers.output + (image * output.Pixels() + first) * pitch;
                    if (!Spills()) {
                        RunBlock(band, block, to);
                        continue;
                    }
                    uint8_t* spill = buffers.scratch + windows_.ScratchBytes();
                    RunBlock(band, block, spill);
                    for (int pixel = 0; pixel < block.Size(); ++pixel) {
                        std::memcpy(to + pixel * pitch, spill + pixel * out_pitch_, pitch);
                    }
                }
            });
    }

private:
    using StripLoop = void (*)(DepthwiseJob, const Strip*, const Strip*);
    static constexpr int kBlockPixels = 128;

    static StripLoop StripLoopFor(const Layer& layer) {
        if (layer.rows.size != 3 || layer.columns.size != 3) return nullptr;
        if (layer.columns.stride == layer.columns.dilation) return Depthwise3x3<Element, 1>;
        if (layer.columns.stride == 2 * layer.columns.dilation) return Depthwise3x3<Element, 2>;
        return nullptr;
    }

    // Whether the last group of channels is incomplete, and so cannot be stored in the output.
    bool Spills() const { return layer_.output.channels % kTileChannels != 0; }

    void RunBlock(const Band& band, Range pixels, uint8_t* out) const {
        const DepthwiseJob job{element_.lines.data(),
                               &element_.output,
                               windows_.PixelPitch() * layer_.columns.dilation,
                               windows_.RowPitch() * layer_.rows.dilation,
                               out_pitch_,
                               jumps_.data(),
                               static_cast<int>(jumps_.size())};
        const int step = windows_.Step();
        Strip strips[kBlockPixels / kTilePixels], *strip = strips;
        Scatter rest;
        int waiting = 0;
        windows_.ForEachRun(band, pixels, [&](const uint8_t* window, int, int count) {
            for (; run_strips_ && count >= kTilePixels; count -= kTilePixels) {
                *strip++ = {window, out};
                window += kTilePixels * step;
                out += kTilePixels * job.out_pitch;
            }
            for (; count > 0; --count, window += step, out += job.out_pitch) {
                rest.windows[waiting] = window;
                rest.outs[waiting] = out;
                if (++waiting < kTilePixels) continue;
                DepthwiseAny<Element>(job, rest);
                waiting = 0;
            }
        });
        if (strip != strips) run_strips_(job, strips, strip);
        if (waiting == 0) return;
        for (; waiting < kTilePixels; ++waiting) {  // fill the tile by repeating a pixel
            rest.windows[waiting] = rest.windows[0];
            rest.outs[waiting] = rest.outs[0];
        }
        DepthwiseAny<Element>(job, rest);
    }

    const Layer layer_;
    const Windows windows_;
    Element element_;
    std::vector<int32_t> jumps_;
    const int out_pitch_;
    const StripLoop run_strips_;
};

}  // namespace armnn_deploy::kernels
