// Seeded random layers, with their data.
#pragma once

#include <cmath>
#include <cstring>
#include <random>

#include "common/kernel.hpp"

namespace properties {

using namespace armnn_deploy::kernels;
using Bytes = std::vector<uint8_t>;

struct Case {
    Layer layer;
    Bytes input, operand, bias;
};

// The value at `index` in real numbers, or in steps from the zero point if `scale` is 1.
inline double Real(const Bytes& bytes, const Tensor& tensor, int index, double scale) {
    if (tensor.type == Type::kFloat) {
        float value;
        std::memcpy(&value, &bytes[index * 4], 4);
        return value;
    }
    if (tensor.type == Type::kInt16) {
        int16_t steps;
        std::memcpy(&steps, &bytes[index * 2], 2);
        return steps * scale;
    }
    const int stored =
        tensor.type == Type::kInt8 ? static_cast<int8_t>(bytes[index]) : bytes[index];
    return (stored - tensor.zero_point) * scale;
}

class Generator {
public:
    Generator(Type type, unsigned seed) : type_(type), random_(seed) {}

    Case Convolution(bool depthwise, bool plain_3x3) {
        Case made;
        Layer& layer = made.layer;
        layer.input = Activations();
        layer.output = Encoded(layer.input);
        const bool square = plain_3x3 || Chance(depthwise ? 2 : 4),
                   pointwise = !square && Chance(3);
        for (Axis* axis : {&layer.rows, &layer.columns}) {
            axis->size = square ? 3 : pointwise ? 1 : Between(1, 5);
            axis->stride = plain_3x3 ? 1 : Pick({1, 1, 1, 2, 2, 3, 4});
            axis->dilation = plain_3x3 ? 1 : Pick({1, 1, 1, 1, 2, 3});
        }
        Slide(layer, /*may_miss_input=*/true);
        layer.output.channels =
            depthwise ? layer.input.channels * Pick({1, 1, 1, 1, 2, 3, 9}) : Channels();
        const int depth =
            layer.rows.size * layer.columns.size * (depthwise ? 1 : layer.input.channels);
        layer.weights_by_depth = !depthwise && pointwise && Chance(3);
        Weigh(made, depth);
        return made;
    }

    // Float, with int8 weights.
    Case Hybrid() {
        Case made = Chance(3) ? FullyConnected() : Convolution(false, false);
        Layer& layer = made.layer;
        layer.operand = {Type::kInt8};
        layer.operand.scale = Uniform(0.01f, 0.1f);
        layer.channel_scales.resize(Chance(2) ? 0 : layer.output.channels);
        for (float& scale : layer.channel_scales) scale = Uniform(0, 0.1f);
        made.operand = Values(layer.operand, made.operand.size() / sizeof(float));
        return made;
    }

    // The output may be cut short, or reach past the last filter.
    Case TransposedConvolution() {
        Case made;
        Layer& layer = made.layer;
        layer.input = Activations(16);
        layer.output = Encoded(layer.input);
        layer.output.channels = Channels();
        const auto outputs = [&](Axis& axis, int inputs) {
            axis = {Between(1, 5), Pick({1, 2, 2, 3, 4})};
            axis.padding = Between(0, axis.size - 1);
            return std::max(1, axis.Span(inputs) - axis.padding + Between(-2, 2));
        };
        layer.output.height = outputs(layer.rows, layer.input.height);
        layer.output.width = outputs(layer.columns, layer.input.width);
        Weigh(made, layer.rows.size * layer.columns.size * layer.input.channels);
        return made;
    }

    Case MatMul() {
        Case made;
        Layer& layer = made.layer;
        const int rows = Chance(20) ? Between(120, 140) : Between(1, 13);
        const int depth = Channels() * Pick({1, 1, 4}), columns = Channels();
        layer.output = Encoded({type_, Pick({1, 2}), Pick({1, 3}), rows, columns});
        const auto side = [&](int width, int channels, bool transposed) {
            if (transposed) std::swap(width, channels);
            if (Chance(4)) return Encoded({type_, 1, 1, width, channels});
            return Encoded({type_, layer.output.batch, layer.output.height, width, channels});
        };
        layer.input_by_depth = Chance(3);
        layer.weights_by_depth = Chance(2);
        layer.input = side(rows, depth, layer.input_by_depth);
        layer.operand = side(depth, columns, !layer.weights_by_depth);
        if (type_ != Type::kFloat) layer.operand.scale = WeightScaleFor(layer, depth);
        return Filled(made);
    }

    Case FullyConnected() {
        Case made;
        Layer& layer = made.layer;
        layer.input = Encoded({type_, 1, 1, Pick({1, 1, 1, 2, 3, 5, 9}), Between(1, 700)});
        layer.output = Encoded(layer.input);
        layer.output.channels = Channels();
        layer.weights_by_depth = Chance(2);
        Weigh(made, layer.input.channels);
        return made;
    }

    Case Pool() {
        Case made = Unary();
        Layer& layer = made.layer;
        layer.output.channels = layer.input.channels +=
            kPoolPixelBytes / layer.input.ElementBytes() - 1;
        layer.pooling =
            Pick({Pooling::kMaximum, Pooling::kAverage, Pooling::kAverage, Pooling::kSum});
        if (layer.pooling != Pooling::kMaximum && Chance(2)) layer.output = Encoded(layer.output);
        layer.rows = {Between(1, 7), Between(1, 3)};
        layer.columns = {Between(1, 7), Between(1, 3)};
        Slide(layer, /*may_miss_input=*/false);
        made.input = Values(layer.input, layer.input.Elements());
        return made;
    }

    Case Sum() {
        Case made;
        Layer& layer = made.layer;
        layer.input = Encoded({type_, 1, Between(1, 9), 1, Between(1, Chance(4) ? 900 : 40)});
        layer.output = Chance(2) ? layer.input : Encoded(layer.input);
        layer.output.channels = 1;
        layer.pooling = Pick({Pooling::kAverage, Pooling::kSum});
        return Filled(made);
    }

    // Along any axis, either input may have a single value. Some rows are longer than a batch.
    Case Arithmetic(std::initializer_list<Operation> operations) {
        Case made;
        Layer& layer = made.layer;
        layer.operation = Pick(operations);
        layer.output = Activations();
        if (Chance(20)) layer.output = Encoded({type_, 1, Between(1, 3), 2, Between(500, 5000)});
        layer.input = Encoded(layer.output);
        layer.operand = Encoded(layer.output);
        Bound(layer);
        const bool broadcasts = !Chance(4);
        for (int Tensor::* axis :
             {&Tensor::batch, &Tensor::height, &Tensor::width, &Tensor::channels}) {
            if (broadcasts && Chance(2)) (Chance(3) ? layer.input : layer.operand).*axis = 1;
        }
        if (type_ == Type::kFloat) return Filled(made);
        if (layer.operation == Operation::kMul) {
            layer.operand.scale *= Pick({0.2f, 0.2f, 0.2f, 30.f, 1e-9f});
        } else if (Chance(5) && layer.operation <= Operation::kSub) {
            layer.output.scale = std::max(layer.input.scale, layer.operand.scale) *
                                 Pick({1 / kMostScaleRatio, 1e4f});
        }
        return Filled(made);
    }

    Case Resize() {
        Case made = Unary();
        Layer& layer = made.layer;
        layer.sampling =
            Pick({Sampling::kTopLeft, Sampling::kAlignedCorners, Sampling::kHalfPixels});
        for (int Tensor::* axis : {&Tensor::height, &Tensor::width}) {
            layer.output.*axis = Chance(2) ? layer.input.*axis * Between(1, 3) : Between(1, 19);
        }
        return made;
    }

    // Takes every so many elements along each axis, in either direction, and shuffles the axes.
    // Some walks fill instead, and some leave gaps in the output.
    Case Move() {
        Case made;
        Layer& layer = made.layer;
        Walk& walk = layer.walk;
        layer.input.type = layer.output.type = type_;
        const int rank = Between(1, 5), most = rank <= 2 ? 70 : rank == 3 ? 18 : 6;
        int& inputs = layer.input.channels;
        for (int axis = 0; axis < rank; ++axis) {
            const int count = Between(1, most), step = Chance(4) ? Pick({-2, -1, 2}) : 1;
            if (step < 0) walk.from += (count - 1) * -step * inputs;
            walk.strides.insert(walk.strides.begin(), {count, step * inputs, 0});
            inputs *= (count - 1) * std::abs(step) + 1 + Chance(5);
        }
        for (int swaps = Between(0, 2); swaps > 0; --swaps) {
            const int axis = Between(0, rank - 1);
            std::swap(walk.strides[axis], walk.strides[Between(0, rank - 1)]);
        }
        int& outputs = layer.output.channels;
        for (auto axis = walk.strides.rbegin(); axis != walk.strides.rend(); ++axis) {
            const bool has_gap = Chance(5);
            walk.to += has_gap * outputs;
            axis->to = outputs;
            outputs *= axis->count + has_gap;
        }
        if (Chance(6)) walk.fill = Between(0, 100) + Lowest(type_) / 2;
        return Filled(made);
    }

    Case Conversion() {
        Case made = Unary();
        Tensor& output = made.layer.output;
        output.type = Pick({Type::kInt8, Type::kUint8, Type::kInt16, Type::kFloat});
        if (Chance(4) && output.ElementBytes() == 1 && made.layer.input.ElementBytes() == 1) {
            output.zero_point += Lowest(output.type) - Lowest(type_);
        } else {
            output.scale = 1;
            output.zero_point = 0;
            output = Encoded(output);
        }
        if (output.ElementBytes() == 1) Bound(made.layer);
        return made;
    }

    Case Softmax() {
        Case made = Unary();
        made.layer.factor = Pick({1.0f, 1.0f, 0.1f, 3.0f, 100.0f});
        if (type_ != Type::kFloat) {
            made.layer.output.scale = 1.0f / 256;
            made.layer.output.zero_point = Lowest(type_);
        }
        return made;
    }

    Case Curved() {
        Case made = Unary();
        made.layer.output = Encoded(made.layer.output);
        const Curve last = type_ == Type::kFloat ? Curve::kRsqrt : Curve::kExp;
        made.layer.curve = static_cast<Curve>(Between(0, static_cast<int>(last)));
        made.layer.factor = Pick({0.1f, 1.0f, -2.0f});
        if (type_ != Type::kFloat) return made;
        auto* values = reinterpret_cast<float*>(made.input.data());
        const float spread = Pick({1.0f, 1.0f, 1e-4f, 50.0f});
        const bool is_root = made.layer.curve >= Curve::kSqrt;
        for (int at = 0; at < made.layer.input.Elements(); ++at) {
            values[at] = (is_root ? std::abs(values[at]) : values[at]) * spread;
        }
        return made;
    }

    Case Clamp() {
        Case made = Unary();
        Bound(made.layer);
        return made;
    }

    Case Unary() {
        Case made;
        made.layer.output = made.layer.input = Activations();
        made.input = Values(made.layer.input, made.layer.input.Elements());
        return made;
    }

    int Between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

private:
    static int Lowest(Type type) { return type == Type::kInt8 ? -128 : 0; }
    bool Chance(int one_in) { return Between(1, one_in) == 1; }
    float Uniform(float low, float high) { return low + (high - low) * Between(0, 9999) / 9999; }
    template <class T>
    T Pick(std::initializer_list<T> choices) {
        return choices.begin()[Between(0, choices.size() - 1)];
    }
    int Channels() { return Chance(2) ? Pick({1, 3, 4, 8, 16, 24, 32}) : Between(1, 37); }

    Tensor Encoded(Tensor tensor) {
        if (tensor.type == Type::kFloat) return tensor;
        tensor.scale = Chance(4) ? 0.0625f : Uniform(0.01f, 0.1f);
        tensor.zero_point = Lowest(tensor.type) + Pick({0, 128, 255, Between(0, 255)});
        if (tensor.type == Type::kInt16) {
            tensor.scale /= 256;
            tensor.zero_point = 0;
        }
        return tensor;
    }

    // Now and then large enough for several bands and blocks.
    Tensor Activations(int large = 36) {
        const int most = Chance(12) ? large : 9;
        return Encoded({type_, Pick({1, 1, 1, 2}), Between(1, most), Between(1, most), Channels()});
    }

    void Slide(Layer& layer, bool may_miss_input) {
        const bool padded = !Chance(3);
        const auto outputs = [&](Axis& axis, int& inputs) {
            const int most = !padded ? 0 : axis.Extent() - (may_miss_input && Chance(5) ? -1 : 1);
            axis.padding = Between(0, most);
            const int padding = axis.padding + Between(0, most);
            inputs = std::max(inputs, axis.Extent() - padding);
            return (inputs + padding - axis.Extent()) / axis.stride + 1;
        };
        layer.output.height = outputs(layer.rows, layer.input.height);
        layer.output.width = outputs(layer.columns, layer.input.width);
    }

    // Integers are anything, or only the extremes, or what a converter makes of weights: no -128.
    Bytes Values(const Tensor& tensor, int count) {
        Bytes bytes(count * tensor.ElementBytes());
        const int kind = Between(0, 3), lowest = Lowest(tensor.type);
        for (int index = 0; index < count; ++index) {
            if (tensor.type == Type::kFloat) {
                const float value = Uniform(-4, 4);
                std::memcpy(&bytes[index * 4], &value, 4);
            } else if (tensor.type == Type::kInt16) {
                const int16_t steps = kind == 0 ? Pick({-32768, 32767}) : Between(-32768, 32767);
                std::memcpy(&bytes[index * 2], &steps, 2);
            } else {
                bytes[index] = lowest + (kind == 0   ? Pick({0, 0, 255})
                                         : kind == 1 ? Pick({1, 255})
                                                     : Between(kind - 2, 255));
            }
        }
        return bytes;
    }

    Case Filled(Case made) {
        made.input = Values(made.layer.input, made.layer.input.Elements());
        made.operand = Values(made.layer.operand, made.layer.operand.Elements());
        return made;
    }

    // Most sums land within the output's range. Some factors exceed 1, and some vanish.
    float WeightScaleFor(const Layer& layer, int depth) {
        const float factor =
            Pick({1.f, 1.f, 1.f, 1.f, 1.f, 0.1f, 300.f, 1e-9f}) / 150 / std::sqrt(float(depth));
        return factor * layer.output.scale / layer.input.scale;
    }

    void Bound(Layer& layer) {
        if (Chance(2)) layer.min = Pick({0.0f, 0.0f, -1.0f});
        if (Chance(4)) layer.max = Pick({1.0f, 6.0f});
    }

    void Weigh(Case& made, int depth) {
        Layer& layer = made.layer;
        const int channels = layer.output.channels;
        layer.operand = Encoded({type_});
        if (type_ != Type::kFloat) {
            layer.operand.scale = WeightScaleFor(layer, depth);
            if (Chance(type_ == Type::kInt8 ? 1 + Chance(5) : 5)) {
                layer.operand.type = Type::kInt8;
                layer.operand.zero_point = 0;
                layer.channel_scales.resize(Chance(3) ? 0 : channels);
                for (float& scale : layer.channel_scales)
                    scale = layer.operand.scale * Uniform(0, 2);
            }
        }
        Bound(layer);
        made.input = Values(layer.input, layer.input.Elements());
        made.operand = Values(layer.operand, channels * depth);
        if (Chance(5)) return;
        made.bias = Values({Type::kFloat}, channels);
        for (int channel = 0; type_ != Type::kFloat && channel < channels; ++channel) {
            const int32_t value = Between(-9000, 9000);
            std::memcpy(&made.bias[channel * 4], &value, 4);
        }
    }

    Type type_;
    std::mt19937 random_;
};

}  // namespace properties
