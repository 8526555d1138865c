// Float 3x3 convolution by Winograd's F(4x4, 3x3): a patch of 4x4 outputs takes 36 products for
// each pair of channels, not 144. Each of the 36 points is a matrix product over the channels.
#include "floating.hpp"
#include "product.hpp"
#include "windows.hpp"

namespace armnn_deploy::kernels {
namespace {

constexpr int kPatch = 4;
constexpr int kWindow = 6;
constexpr int kPoints = kWindow * kWindow;
constexpr int kLanes = 4;
constexpr int kBlockPatches = 16;

// The three one-dimensional transforms, for the points 0, 1, -1, 2, -2 and infinity.
void TransformWeights(float a, float b, float c, float* to, int stride) {
    const float even = a * (1.0f / 24) + c * (1.0f / 6), odd = b * (1.0f / 12);
    to[0] = a * 0.25f;
    to[stride] = (a + c + b) * (-1.0f / 6);
    to[2 * stride] = (a + c - b) * (-1.0f / 6);
    to[3 * stride] = even + odd;
    to[4 * stride] = even - odd;
    to[5 * stride] = c;
}

// Vectors of channels that lie `stride` floats apart.
template <class Float>
struct Cursor {
    float32x4_t Read() { return LoadAndAdvance(at, stride * 4); }
    void Write(float32x4_t value) { StoreAndAdvance(at, stride * 4, value); }
    template <class... Rest>
    void Write(float32x4_t value, Rest... rest) {
        Write(value);
        Write(rest...);
    }

    Float* at;
    int stride;
};

[[gnu::always_inline]] inline void TransformInput(Cursor<const float> from, Cursor<float> to) {
    const float32x4_t d0 = from.Read(), d1 = from.Read(), d2 = from.Read();
    const float32x4_t d3 = from.Read(), d4 = from.Read(), d5 = from.Read();
    const float32x4_t even1 = AddTimes(d4, d2, -4), odd1 = AddTimes(d3, d1, -4);
    const float32x4_t even2 = vsubq_f32(d4, d2), odd2 = vsubq_f32(d3, d1);
    const float32x4_t twice = vaddq_f32(odd2, odd2);
    const float32x4_t t3 = vaddq_f32(even2, twice), t4 = vsubq_f32(even2, twice);
    const float32x4_t t0 = AddTimes(even2, vsubq_f32(d0, d2), 4);
    const float32x4_t t5 = AddTimes(vsubq_f32(d5, d3), odd2, -4);
    const float32x4_t t1 = vaddq_f32(even1, odd1), t2 = vsubq_f32(even1, odd1);
    to.Write(t0, t1, t2, t3, t4, t5);
}

template <class Finish>
[[gnu::always_inline]] inline void TransformOutput(Cursor<const float> from, Cursor<float> to,
                                                   Finish finish) {
    const float32x4_t m0 = from.Read(), m1 = from.Read(), m2 = from.Read();
    const float32x4_t m3 = from.Read(), m4 = from.Read(), m5 = from.Read();
    const float32x4_t even1 = vaddq_f32(m1, m2), odd1 = vsubq_f32(m1, m2);
    const float32x4_t even2 = vaddq_f32(m3, m4), odd2 = vsubq_f32(m3, m4);
    to.Write(finish(vaddq_f32(vaddq_f32(m0, even1), even2)), finish(AddTimes(odd1, odd2, 2)),
             finish(AddTimes(even1, even2, 4)), finish(AddTimes(vaddq_f32(m5, odd1), odd2, 8)));
}

// The layer whose output pixels are this one's patches.
Layer PatchesOf(Layer layer) {
    layer.rows = {kWindow, kPatch, 1, layer.rows.padding};
    layer.columns = {kWindow, kPatch, 1, layer.columns.padding};
    layer.output.height = DivideUp(layer.output.height, kPatch);
    layer.output.width = DivideUp(layer.output.width, kPatch);
    return layer;
}

// Scratch values, as [point][patch][channel].
struct Points {
    // The extra line keeps the points out of each other's cache sets.
    Points(int patches, int channels)
        : patch_pitch(RoundUp(channels, kTileChannels)),
          point_pitch(patches * patch_pitch + kTileChannels) {}

    int Floats() const { return kPoints * point_pitch; }

    int patch_pitch, point_pitch;
};

class Winograd final : public Kernel {
public:
    explicit Winograd(const Layer& layer)
        : output_(layer.output),
          patches_(PatchesOf(layer)),
          windows_(
              patches_,
              {StageUnchanged, layer.input.PixelBytes(), 0, layer.input.channels % kLanes == 0},
              kBlockPatches),
          depth_(layer.input.channels),
          panels_(DivideUp(output_.channels, kTileChannels)),
          clamp_(layer),
          no_clamp_(Layer{}) {}

    bool HasWeights() const override { return true; }
    void Pack(const void* weights, const void* bias) override {
        lines_.resize(kPoints * panels_ * (1 + depth_));
        const int point_pitch = PanelStart(1, 0) * kTileChannels;
        for (int channel = 0; channel < output_.channels; ++channel) {
            const int panel = channel / kTileChannels, lane = channel % kTileChannels;
            // Point (1, 1) reaches each of a patch's outputs with a factor of one.
            if (bias) {
                lines_[PanelStart(kWindow + 1, panel)].lane[lane] =
                    static_cast<const float*>(bias)[channel];
            }
            const float* from = static_cast<const float*>(weights) + channel * 9 * depth_;
            for (int input = 0; input < depth_; ++input, ++from) {
                float half[kWindow][3];
                for (int column = 0; column < 3; ++column) {
                    TransformWeights(from[column * depth_], from[(3 + column) * depth_],
                                     from[(6 + column) * depth_], &half[0][column], 3);
                }
                for (int row = 0; row < kWindow; ++row) {
                    float* to = &lines_[PanelStart(row * kWindow, panel) + 1 + input].lane[lane];
                    TransformWeights(half[row][0], half[row][1], half[row][2], to, point_pitch);
                }
            }
        }
    }

    int ScratchBytes() const override {
        const int patches = std::min(kBlockPatches, patches_.output.Pixels());
        const int floats =
            Points(patches, depth_).Floats() + Points(patches, output_.channels).Floats();
        return windows_.ScratchBytes() + floats * static_cast<int>(sizeof(float));
    }

    int64_t Cost() const override { return int64_t{output_.Elements()} * (depth_ + 8); }

    void Run(const Buffers& buffers, Share share) const override {
        Range patches{0, patches_.output.Pixels()}, channels{0, output_.channels};
        // Threads that divide the channels each have to transform the whole input.
        if (patches.end >= share.count * kTilePixels) {
            patches = share.Of(patches.end, kTilePixels);
        } else {
            channels = share.Of(channels.end, kTileChannels);
        }
        auto* scratch = reinterpret_cast<float*>(buffers.scratch + windows_.ScratchBytes());
        windows_.ForEachBand(buffers, patches, [&](const Band& band, int image) {
            float* out = reinterpret_cast<float*>(buffers.output) +
                         image * output_.Pixels() * output_.channels;
            for (int first = band.pixels.begin; first < band.pixels.end; first += kBlockPatches) {
                RunBlock(band, {first, std::min(first + kBlockPatches, band.pixels.end)}, channels,
                         scratch, out);
            }
        });
    }

private:
    int PanelStart(int point, int panel) const { return (point * panels_ + panel) * (1 + depth_); }

    void RunBlock(const Band& band, Range patches, Range channels, float* inputs,
                  float* out) const {
        const Points in(patches.Size(), depth_), sum(patches.Size(), channels.Size());
        float* sums = inputs + in.Floats();
        windows_.ForEachRun(band, patches, [&](const uint8_t* window, int patch, int count) {
            for (int index = 0; index < count; ++index, window += windows_.Step()) {
                ReadWindow(reinterpret_cast<const float*>(window),
                           inputs + (patch + index - patches.begin) * in.patch_pitch,
                           in.point_pitch);
            }
        });
        for (int point = 0; point < kPoints; ++point) {
            Tile tiles[kBlockPatches / kTilePixels];
            const float* row = inputs + point * in.point_pitch;
            for (unsigned at = 0; at < unsigned(patches.Size()); ++at, row += in.patch_pitch) {
                tiles[at / kTilePixels].windows[at % kTilePixels] =
                    reinterpret_cast<const uint8_t*>(row);
            }
            const Line<float>* lines = &lines_[PanelStart(point, channels.begin / kTileChannels)];
            for (int at = 0; at < channels.Size(); at += kTileChannels, lines += 1 + depth_) {
                kFloatLoops.Multiply(
                    {lines, depth_, nullptr, nullptr, &no_clamp_, sum.patch_pitch * 4}, tiles,
                    patches.Size(),
                    reinterpret_cast<uint8_t*>(sums + point * sum.point_pitch + at));
            }
        }
        for (int patch = patches.begin; patch < patches.end; ++patch, sums += sum.patch_pitch) {
            WritePatch(sums, sum.point_pitch, patch, channels, out);
        }
    }

    [[gnu::noinline]] void ReadWindow(const float* window, float* points, int point_pitch) const {
        const int depth = depth_, row_pitch = windows_.RowPitch() / static_cast<int>(sizeof(float));
        for (int channel = 0; channel < depth; channel += kLanes) {
            float half[kWindow][kWindow][kLanes];
            for (int column = 0; column < kWindow; ++column) {
                TransformInput({window + column * depth + channel, row_pitch},
                               {half[0][column], kWindow * kLanes});
            }
            for (int row = 0; row < kWindow; ++row) {
                TransformInput({half[row][0], kLanes},
                               {points + row * kWindow * point_pitch + channel, point_pitch});
            }
        }
    }

    [[gnu::noinline]] void WritePatch(const float* points, int point_pitch, int patch,
                                      Range channels, float* image) const {
        const int top = patch / patches_.output.width * kPatch;
        const int left = patch % patches_.output.width * kPatch;
        const int rows = std::min(kPatch, output_.height - top);
        const int columns = std::min(kPatch, output_.width - left);
        const int pitch = output_.channels, row_pitch = output_.width * pitch;
        const auto clamp = [bounds = clamp_](float32x4_t value) { return bounds.Clamp(value); };
        for (int channel = channels.begin; channel < channels.end; channel += kLanes) {
            float half[kPatch][kWindow][kLanes];
            for (int column = 0; column < kWindow; ++column) {
                TransformOutput({points + column * point_pitch, kWindow * point_pitch},
                                {half[0][column], kWindow * kLanes},
                                [](auto value) { return value; });
            }
            points += kLanes;
            const int lanes = std::min(kLanes, channels.end - channel);
            float* out = image + top * row_pitch + left * pitch + channel;
            for (int row = 0; row < rows; ++row, out += row_pitch) {
                if (columns == kPatch && lanes == kLanes) {
                    TransformOutput({half[row][0], kLanes}, {out, pitch}, clamp);
                    continue;
                }
                float spill[kPatch][kLanes];
                TransformOutput({half[row][0], kLanes}, {spill[0], kLanes}, clamp);
                for (int column = 0; column < columns; ++column) {
                    std::copy_n(spill[column], lanes, out + column * pitch);
                }
            }
        }
    }

    const Tensor output_;
    const Layer patches_;
    const Windows windows_;
    const int depth_, panels_;
    const OutputF32 clamp_, no_clamp_;
    std::vector<Line<float>> lines_;
};

}  // namespace

std::unique_ptr<Kernel> MakeWinogradF32(const Layer& layer) {
    return std::make_unique<Winograd>(layer);
}

}  // namespace armnn_deploy::kernels
