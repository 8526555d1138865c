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

    Case FullyConnected() {
        Case made;
        Layer& layer = made.layer;
        layer.input = Encoded({type_, 1, Pick({1, 1, 1, 2, 3, 5, 9}), 1, Between(1, 700)});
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
        layer.average = Chance(2);
        if (layer.average && Chance(2)) layer.output = Encoded(layer.output);
        layer.rows = {Between(1, 7), Between(1, 3)};
        layer.columns = {Between(1, 7), Between(1, 3)};
        Slide(layer, /*may_miss_input=*/false);
        made.input = Values(layer.input, layer.input.Elements());
        return made;
    }

    Case Add() {
        Case made = Clamp();
        Layer& layer = made.layer;
        layer.operand = Encoded(layer.input);
        layer.output = Encoded(layer.input);
        if (Chance(5))
            layer.output.scale =
                std::max(layer.input.scale, layer.operand.scale) * Pick({1 / kAddScaleRatio, 1e4f});
        if (type_ == Type::kFloat) layer.output.scale = 1;
        made.operand = Values(layer.operand, layer.operand.Elements());
        return made;
    }

    // One factor may be a pixel, a row or a single value. Some scales exceed 1, and some vanish.
    Case Multiply() {
        Case made = Clamp();
        Layer& layer = made.layer;
        layer.operand = Encoded(layer.input);
        layer.output = Encoded(layer.input);
        layer.operand.scale *= Pick({0.2f, 0.2f, 0.2f, 30.f, 1e-9f});
        Tensor& shorter = Chance(2) ? layer.input : layer.operand;
        int* const sizes[] = {&shorter.batch, &shorter.height, &shorter.width, &shorter.channels};
        for (int axis = Between(0, 4); axis > 0; --axis) *sizes[axis - 1] = 1;
        made.input = Values(layer.input, layer.input.Elements());
        made.operand = Values(layer.operand, layer.operand.Elements());
        return made;
    }

    Case Softmax() {
        Case made = Unary();
        made.layer.beta = Pick({1.0f, 1.0f, 0.1f, 3.0f, 100.0f});
        if (type_ != Type::kFloat) {
            made.layer.output.scale = 1.0f / 256;
            made.layer.output.zero_point = Lowest(type_);
        }
        return made;
    }

    Case Curved() {
        Case made = Unary();
        made.layer.output = Encoded(made.layer.output);
        made.layer.curve = type_ == Type::kFloat
                               ? Pick({Curve::kLogistic, Curve::kHardSwish})
                               : Pick({Curve::kLogistic, Curve::kTanh, Curve::kHardSwish});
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
        return tensor;
    }

    // Now and then large enough for several bands and blocks.
    Tensor Activations() {
        const int most = Chance(12) ? 36 : 9;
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
            } else {
                bytes[index] = lowest + (kind == 0   ? Pick({0, 0, 255})
                                         : kind == 1 ? Pick({1, 255})
                                                     : Between(kind - 2, 255));
            }
        }
        return bytes;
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
            // Most sums land within the output's range. Some factors exceed 1, and some vanish.
            const float factor =
                Pick({1.f, 1.f, 1.f, 1.f, 1.f, 0.1f, 300.f, 1e-9f}) / 150 / std::sqrt(float(depth));
            layer.operand.scale = factor * layer.output.scale / layer.input.scale;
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
