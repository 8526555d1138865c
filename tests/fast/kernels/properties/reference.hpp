// Each operator's definition, one output at a time, in real numbers.
#pragma once

#include "cases.hpp"

namespace properties {

struct Position {
    int image, y, x, channel, index;
};

struct Expected {
    double value;
    double magnitude;  // of the terms that were summed, which bounds float's rounding error
};

inline double Input(const Case& of, int index) {
    return Real(of.input, of.layer.input, index, of.layer.input.scale);
}

// Calls visit(tap, index of the pixel's first channel) for the taps that lie inside the input.
template <class Visit>
void ForEachTap(const Layer& layer, Position at, Visit visit) {
    const Tensor& input = layer.input;
    const Axis &rows = layer.rows, &columns = layer.columns;
    for (int row = 0; row < rows.size; ++row) {
        for (int column = 0; column < columns.size; ++column) {
            const int y = at.y * rows.stride - rows.padding + row * rows.dilation;
            const int x = at.x * columns.stride - columns.padding + column * columns.dilation;
            if (y < 0 || y >= input.height || x < 0 || x >= input.width) continue;
            visit(row * columns.size + column,
                  ((at.image * input.height + y) * input.width + x) * input.channels);
        }
    }
}

// A bias plus products of inputs and weights.
class WeightedSum {
public:
    WeightedSum(const Case& of, int channel) : of_(of) {
        const Layer& layer = of.layer;
        scale_ = layer.channel_scales.empty() ? layer.operand.scale : layer.channel_scales[channel];
        if (of.bias.empty()) return;
        int32_t whole;
        std::memcpy(&whole, &of.bias[channel * 4], 4);
        Add(layer.input.type == Type::kFloat ? Real(of.bias, layer.input, channel, 1)
                                             : whole * scale_ * layer.input.scale);
    }

    void Add(int input, int weight) {
        Add(Input(of_, input) * Real(of_.operand, of_.layer.operand, weight, scale_));
    }

    Expected sum{0, 0};

private:
    void Add(double term) { sum = {sum.value + term, sum.magnitude + std::abs(term)}; }

    const Case& of_;
    double scale_;
};

inline Expected Convolve(const Case& of, Position at) {
    const Layer& layer = of.layer;
    const int inputs = layer.input.channels, depth = layer.rows.size * layer.columns.size * inputs;
    WeightedSum total(of, at.channel);
    ForEachTap(layer, at, [&](int tap, int pixel) {
        for (int input = 0, k = tap * inputs; input < inputs; ++input, ++k) {
            total.Add(pixel + input, layer.weights_by_depth ? k * layer.output.channels + at.channel
                                                            : at.channel * depth + k);
        }
    });
    return total.sum;
}

// Winograd's rounding error comes from a whole patch's inputs, times factors of up to 8.
inline Expected ConvolveInPatches(const Case& of, Position at) {
    return {Convolve(of, at).value, 1000 * std::sqrt(of.layer.input.channels)};
}

inline Expected ConvolveDepthwise(const Case& of, Position at) {
    const int channels = of.layer.output.channels, multiplier = channels / of.layer.input.channels;
    WeightedSum total(of, at.channel);
    ForEachTap(of.layer, at, [&](int tap, int pixel) {
        total.Add(pixel + at.channel / multiplier, tap * channels + at.channel);
    });
    return total.sum;
}

inline Expected Pool(const Case& of, Position at) {
    double sum = 0, most = -HUGE_VAL, count = 0;
    ForEachTap(of.layer, at, [&](int, int pixel) {
        sum += Input(of, pixel + at.channel);
        most = std::max(most, Input(of, pixel + at.channel));
        ++count;
    });
    return of.layer.average ? Expected{sum / count, 4} : Expected{most, 0};
}

inline Expected Add(const Case& of, Position at) {
    const Tensor& operand = of.layer.operand;
    return {Input(of, at.index) + Real(of.operand, operand, at.index, operand.scale), 1};
}

inline Expected Multiply(const Case& of, Position at) {
    const Tensor& operand = of.layer.operand;
    const double factor = Real(of.operand, operand, at.index % operand.Elements(), operand.scale);
    return {Input(of, at.index % of.layer.input.Elements()) * factor, 1};
}

inline Expected Softmax(const Case& of, Position at) {
    double sum = 0;
    for (int other = 0; other < of.layer.input.channels; ++other) {
        sum += std::exp(of.layer.beta *
                        (Input(of, at.index - at.channel + other) - Input(of, at.index)));
    }
    return {1 / sum, 1};
}

inline Expected Activate(const Case& of, Position at) {
    const double x = Input(of, at.index);
    if (of.layer.curve == Curve::kTanh) return {std::tanh(x), 1};
    if (of.layer.curve == Curve::kLogistic) return {1 / (1 + std::exp(-x)), 1};
    return {x * std::min(std::max(x + 3, 0.0), 6.0) / 6, 1};
}

inline Expected Identity(const Case& of, Position at) { return {Input(of, at.index), 0}; }

}  // namespace properties
