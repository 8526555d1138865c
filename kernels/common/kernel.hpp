// What the NEON kernels offer. Nothing outside cpuacc/ knows of Arm NN or the Compute Library.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

namespace armnn_deploy::kernels {

// Only conversions and moves take int16.
enum class Type { kInt8, kUint8, kInt16, kFloat };

// The shape and encoding of a dense NHWC tensor.
struct Tensor {
    Type type = Type::kFloat;
    int batch = 1, height = 1, width = 1, channels = 1;
    float scale = 1;
    int zero_point = 0;

    int Pixels() const { return height * width; }
    int Elements() const { return batch * Pixels() * channels; }
    int ElementBytes() const { return type == Type::kFloat ? 4 : type == Type::kInt16 ? 2 : 1; }
    int PixelBytes() const { return channels * ElementBytes(); }
    int Bytes() const { return Elements() * ElementBytes(); }
};

// A sliding window along one axis. The padding after the input follows from the output's size.
struct Axis {
    int size = 1, stride = 1, dilation = 1, padding = 0;

    int Extent() const { return (size - 1) * dilation + 1; }
    int Span(int outputs) const { return (outputs - 1) * stride + Extent(); }
};

enum class Curve { kLogistic, kTanh, kHardSwish, kLeaky, kAbs, kNegate, kSqrt, kRsqrt, kElu, kExp };
enum class Operation { kAdd, kSub, kMul, kDiv, kSquaredDifference, kMaximum, kMinimum, kPrelu };
enum class Pooling { kMaximum, kAverage, kSum };
// Where a resized image's pixels lie in the original.
enum class Sampling { kTopLeft, kAlignedCorners, kHalfPixels };

// Which elements go where, in a transpose, a slice or any other layer that only moves them.
struct Walk {
    struct Stride {
        int count, from, to;
    };
    static constexpr int kMostStrides = 6;

    int from = 0, to = 0;         // of the first element
    std::vector<Stride> strides;  // for each axis, the outermost first
    std::optional<float> fill;    // the stored value to write, in place of the input
};

struct Layer {
    Tensor input, output;
    Tensor operand;  // the second input; or the weights, of which only the encoding is read
    Axis rows, columns;
    std::vector<float> channel_scales;  // if not empty, these replace operand.scale
    bool weights_by_depth = false;      // [depth][output channel], not [output channel][depth]
    bool input_by_depth = false;        // a matrix product's left side is transposed
    Operation operation = Operation::kAdd;
    Pooling pooling = Pooling::kMaximum;
    Sampling sampling = Sampling::kTopLeft;
    Curve curve = Curve::kLogistic;
    float factor = 1;  // softmax's beta, or what scales a curve below zero
    Walk walk;
    float min = -std::numeric_limits<float>::infinity();  // a fused ReLU, in real numbers
    float max = std::numeric_limits<float>::infinity();
};

inline bool KeepsEncoding(const Layer& layer) {
    return layer.input.scale == layer.output.scale &&
           layer.input.zero_point == layer.output.zero_point;
}

inline float WeightScale(const Layer& layer, int channel) {
    return layer.channel_scales.empty() ? layer.operand.scale : layer.channel_scales[channel];
}

constexpr int DivideUp(int value, int unit) { return (value + unit - 1) / unit; }
constexpr int RoundUp(int value, int unit) { return DivideUp(value, unit) * unit; }

struct Range {
    int begin, end;

    int Size() const { return end - begin; }
};

// One thread's part of the work.
struct Share {
    int index, count;

    // This thread's part of [0, total), cut at multiples of `unit`.
    Range Of(int total, int unit = 1) const {
        if (count == 1) return {0, total};  // the Cortex-A9 divides in software
        const int units = DivideUp(total, unit), each = units / count, extra = units % count;
        const auto cut = [&](int at) {
            return std::min((at * each + std::min(at, extra)) * unit, total);
        };
        return {cut(index), cut(index + 1)};
    }
};

constexpr int kCacheLine = 32;
constexpr int kHalfOfL1 = 16 * 1024;

struct Buffers {
    const uint8_t* input;
    const uint8_t* operand;
    uint8_t* output;
    uint8_t* scratch;  // ScratchBytes() of this thread's own, aligned to kCacheLine
};

// No kernel touches a byte outside its buffers, and no result depends on how the work is shared.
class Kernel {
public:
    virtual ~Kernel() = default;

    virtual bool HasWeights() const { return false; }
    // Copies the weights into the order in which Run reads them. `bias` may be null.
    virtual void Pack(const void* /*weights*/, const void* /*bias*/) {}
    virtual int ScratchBytes() const { return 0; }
    // Roughly the instructions in one run, to judge how many threads are worth waking.
    virtual int64_t Cost() const = 0;
    virtual void Run(const Buffers& buffers, Share share) const = 0;
};

// Pruning cuts these by name, so none calls another. Q8 is int8 and uint8.
// A fully connected layer is a 1x1 convolution.
std::unique_ptr<Kernel> MakeConvQ8(const Layer& layer);
std::unique_ptr<Kernel> MakeConvF32(const Layer& layer);
std::unique_ptr<Kernel> MakeHybridConv(const Layer& layer);   // float, with symmetric int8 weights
std::unique_ptr<Kernel> MakeWinogradF32(const Layer& layer);  // 3x3, with no stride or dilation
std::unique_ptr<Kernel> MakeTransposedConvQ8(const Layer& layer);  // with no dilation
std::unique_ptr<Kernel> MakeTransposedConvF32(const Layer& layer);
std::unique_ptr<Kernel> MakeDepthwiseQ8(const Layer& layer);
std::unique_ptr<Kernel> MakeDepthwiseF32(const Layer& layer);
// A matrix is a width by channels. Either side may be a single one, which then serves for all.
std::unique_ptr<Kernel> MakeMatMulQ8(const Layer& layer);  // not uint8
std::unique_ptr<Kernel> MakeMatMulF32(const Layer& layer);

// These broadcast their input and their operand.
std::unique_ptr<Kernel> MakeArithmeticF32(const Layer& layer);
std::unique_ptr<Kernel> MakeAddQ8(const Layer& layer);  // and subtraction
std::unique_ptr<Kernel> MakeMulQ8(const Layer& layer);
std::unique_ptr<Kernel> MakeArithmeticQ8(const Layer& layer);  // the others, except division

std::unique_ptr<Kernel> MakeCurveQ8(const Layer& layer);
std::unique_ptr<Kernel> MakeCurveF32(const Layer& layer);  // neither ELU nor the exponential
std::unique_ptr<Kernel> MakeConvert(const Layer& layer);   // to another type or encoding
std::unique_ptr<Kernel> MakeClamp(const Layer& layer);     // keeps the encoding

// Pixels of at least kPoolPixelBytes. A maximum keeps the encoding.
std::unique_ptr<Kernel> MakePool(const Layer& layer);
// These two work over each pixel's channels.
std::unique_ptr<Kernel> MakeSum(const Layer& layer);  // or the average
std::unique_ptr<Kernel> MakeSoftmax(const Layer& layer);

// These keep the encoding.
std::unique_ptr<Kernel> MakeBilinear(const Layer& layer);
std::unique_ptr<Kernel> MakeNearest(const Layer& layer);
std::unique_ptr<Kernel> MakeMove(const Layer& layer);

constexpr int kPoolPixelBytes = 16;
constexpr float kMostScaleRatio = 1024;  // of an input's scale to the output's, in 8-bit arithmetic

}  // namespace armnn_deploy::kernels
