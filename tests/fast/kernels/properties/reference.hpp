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

constexpr Expected kUntouched{0, -1};

inline double Input(const Case& of, int index) {
    return Real(of.input, of.layer.input, index, of.layer.input.scale);
}

// An axis of one value is broadcast.
inline int IndexIn(const Tensor& in, Position at) {
    const int row = at.image % in.batch * in.height + at.y % in.height;
    return (row * in.width + at.x % in.width) * in.channels + at.channel % in.channels;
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

// Each input spreads its filter over the output.
inline Expected ConvolveTransposed(const Case& of, Position at) {
    const Layer& layer = of.layer;
    const Tensor& input = layer.input;
    const int taps = layer.rows.size * layer.columns.size;
    WeightedSum total(of, at.channel);
    for (int tap = 0; tap < taps; ++tap) {
        const auto y =
            std::div(at.y + layer.rows.padding - tap / layer.columns.size, layer.rows.stride);
        const auto x =
            std::div(at.x + layer.columns.padding - tap % layer.columns.size, layer.columns.stride);
        if (y.rem || x.rem || y.quot < 0 || x.quot < 0 || y.quot >= input.height ||
            x.quot >= input.width)
            continue;
        for (int channel = 0; channel < input.channels; ++channel) {
            total.Add(IndexIn(input, {at.image, y.quot, x.quot, channel, 0}),
                      (at.channel * taps + tap) * input.channels + channel);
        }
    }
    return total.sum;
}

inline Expected MultiplyMatrices(const Case& of, Position at) {
    const Layer& layer = of.layer;
    const auto index = [at](const Tensor& side, int row, int column, bool transposed) {
        return IndexIn(side,
                       {at.image, at.y, transposed ? column : row, transposed ? row : column, 0});
    };
    WeightedSum total(of, 0);
    for (int k = 0; k < (layer.input_by_depth ? layer.input.width : layer.input.channels); ++k) {
        total.Add(index(layer.input, at.x, k, layer.input_by_depth),
                  index(layer.operand, k, at.channel, !layer.weights_by_depth));
    }
    return total.sum;
}

inline Expected Pool(const Case& of, Position at) {
    double sum = 0, most = -HUGE_VAL, count = 0;
    ForEachTap(of.layer, at, [&](int, int pixel) {
        sum += Input(of, pixel + at.channel);
        most = std::max(most, Input(of, pixel + at.channel));
        ++count;
    });
    if (of.layer.pooling == Pooling::kMaximum) return {most, 0};
    return of.layer.pooling == Pooling::kSum ? Expected{sum, 4 * count} : Expected{sum / count, 4};
}

inline Expected Sum(const Case& of, Position at) {
    const int count = of.layer.input.channels;
    double sum = 0;
    for (int channel = 0; channel < count; ++channel) sum += Input(of, at.index * count + channel);
    return of.layer.pooling == Pooling::kSum ? Expected{sum, 4.0 * count}
                                             : Expected{sum / count, 4};
}

inline Expected Combine(const Case& of, Position at) {
    const Tensor& operand = of.layer.operand;
    const double a = Input(of, IndexIn(of.layer.input, at));
    const double b = Real(of.operand, operand, IndexIn(operand, at), operand.scale);
    // In the order of Operation.
    const double results[] = {a + b,
                              a - b,
                              a * b,
                              a / b,
                              (a - b) * (a - b),
                              std::max(a, b),
                              std::min(a, b),
                              a < 0 ? a * b : a};
    const double result = results[static_cast<int>(of.layer.operation)];
    return {result, std::abs(result)};
}

// Where an output lies among the inputs. LiteRT works that out in float.
inline float Place(Sampling sampling, int output, int inputs, int outputs) {
    const int ends = sampling == Sampling::kAlignedCorners && outputs > 1;
    const float spacing = float(inputs - ends) / float(outputs - ends);
    return (output + (sampling == Sampling::kHalfPixels ? 0.5f : 0)) * spacing;
}

inline Expected Nearest(const Case& of, Position at) {
    const Layer& layer = of.layer;
    const auto nearest = [&](int output, int Tensor::* axis) {
        const float place = Place(layer.sampling, output, layer.input.*axis, layer.output.*axis);
        const bool rounds = layer.sampling == Sampling::kAlignedCorners;
        return std::min<int>(rounds ? std::round(place) : place, layer.input.*axis - 1);
    };
    at.y = nearest(at.y, &Tensor::height);
    at.x = nearest(at.x, &Tensor::width);
    return {Input(of, IndexIn(layer.input, at)), 0};
}

inline Expected Bilinear(const Case& of, Position at) {
    const Layer& layer = of.layer;
    const auto place = [&](int output, int Tensor::* axis) {
        const double shift = layer.sampling == Sampling::kHalfPixels ? 0.5 : 0;
        return std::clamp(
            Place(layer.sampling, output, layer.input.*axis, layer.output.*axis) - shift, 0.0,
            layer.input.*axis - 1.0);
    };
    const double y = place(at.y, &Tensor::height), x = place(at.x, &Tensor::width);
    double sum = 0;
    for (at.y = y; at.y < y + 1; ++at.y) {
        for (at.x = x; at.x < x + 1; ++at.x) {
            sum += (1 - std::abs(y - at.y)) * (1 - std::abs(x - at.x)) *
                   Input(of, IndexIn(layer.input, at));
        }
    }
    return {sum, 4 + x + y};  // a place is only as exact as a float of its size
}

inline Expected Move(const Case& of, Position at) {
    const Walk& walk = of.layer.walk;
    int rest = at.index - walk.to, from = walk.from;
    for (const Walk::Stride& axis : walk.strides) {
        if (rest < 0 || rest / axis.to >= axis.count) return kUntouched;
        from += rest / axis.to * axis.from;
        rest %= axis.to;
    }
    return {walk.fill ? *walk.fill : Input(of, from), 0};
}

inline Expected Softmax(const Case& of, Position at) {
    double sum = 0;
    for (int other = 0; other < of.layer.input.channels; ++other) {
        sum += std::exp(of.layer.factor *
                        (Input(of, at.index - at.channel + other) - Input(of, at.index)));
    }
    return {1 / sum, 1};
}

inline Expected Activate(const Case& of, Position at) {
    const double x = Input(of, at.index);
    const double slope = of.layer.factor, root = std::sqrt(std::max(x, 0.0));
    if (of.layer.curve == Curve::kLogistic) return {1 / (1 + std::exp(-x)), 1};
    if (of.layer.curve == Curve::kHardSwish)
        return {x * std::clamp(x + 3, 0.0, 6.0) / 6, std::abs(x)};
    // In the order of Curve.
    const double results[] = {0,
                              std::tanh(x),
                              0,
                              x < 0 ? x * slope : x,
                              std::abs(x),
                              -x,
                              root,
                              1 / root,
                              x < 0 ? std::expm1(x) * slope : x,
                              std::exp(x)};
    const double result = results[static_cast<int>(of.layer.curve)];
    return {result, std::abs(result)};
}

inline Expected Convert(const Case& of, Position at) {
    return {Input(of, at.index), std::abs(Input(of, at.index)) / 10};
}

inline Expected Identity(const Case& of, Position at) { return {Input(of, at.index), 0}; }

}  // namespace properties
