#include "cpuacc/choice.hpp"

#include <cmath>

namespace armnn_deploy::kernels {
namespace {

using armnn::DataType;
using armnn::TensorInfo;
using Infos = std::vector<TensorInfo>;

#define CHOICE(make, layer) (Choice{#make, make, layer})

// The kernels count bytes in 32 bits.
constexpr double kMostBytes = 1 << 30;

std::optional<Type> TypeOf(const TensorInfo& info) {
    switch (info.GetDataType()) {
        case DataType::Float32:
            return Type::kFloat;
        case DataType::QAsymmU8:
            return Type::kUint8;
        case DataType::QAsymmS8:
        case DataType::QSymmS8:
            return Type::kInt8;
        default:
            return std::nullopt;
    }
}

// The last three dimensions are the height, width and channels, and any others the batch.
bool Read(const TensorInfo& info, Tensor& tensor) {
    const armnn::TensorShape& shape = info.GetShape();
    if (!TypeOf(info) || shape.GetDimensionality() != armnn::Dimensionality::Specified ||
        !shape.AreAllDimensionsSpecified()) {
        return false;
    }
    tensor = {*TypeOf(info)};
    int* const sizes[] = {&tensor.channels, &tensor.width, &tensor.height, &tensor.batch};
    double bytes = tensor.ElementBytes();
    for (unsigned back = 0, rank = shape.GetNumDimensions(); back < rank; ++back) {
        const unsigned size = shape[rank - 1 - back];
        bytes *= size;
        if (size == 0 || bytes > kMostBytes) return false;
        *sizes[std::min(back, 3u)] *= static_cast<int>(size);
    }
    if (tensor.type == Type::kFloat || info.HasMultipleQuantizationScales()) return true;
    tensor.scale = info.GetQuantizationScale();
    tensor.zero_point = info.GetQuantizationOffset();
    const int lowest = tensor.type == Type::kInt8 ? -128 : 0;
    return std::isnormal(tensor.scale) && tensor.scale > 0 && tensor.zero_point >= lowest &&
           tensor.zero_point <= lowest + 255;
}

bool ReadActivations(const TensorInfo& info, Tensor& tensor) {
    return !info.HasMultipleQuantizationScales() && Read(info, tensor);
}

bool IsFloat(const Layer& layer) { return layer.input.type == Type::kFloat; }

// Weights are packed once, so they and the bias must be constant.
bool ReadWeights(const Infos& inputs, bool has_bias, unsigned channel_axis, Layer& layer) {
    const TensorInfo& weights = inputs.at(1);
    const auto channels = static_cast<unsigned>(layer.output.channels);
    if (!weights.IsConstant() || !Read(weights, layer.operand) ||
        (layer.operand.type == Type::kFloat) != IsFloat(layer) ||
        weights.GetNumDimensions() <= channel_axis ||
        weights.GetShape()[channel_axis] != channels) {
        return false;
    }
    if (weights.HasMultipleQuantizationScales()) {
        layer.channel_scales = weights.GetQuantizationScales();
        const auto& axis = weights.GetQuantizationDim();
        const auto usable = [](float scale) { return std::isfinite(scale) && scale >= 0; };
        if (!axis.has_value() || axis.value() != channel_axis ||
            layer.operand.type != Type::kInt8 || layer.channel_scales.size() != channels ||
            !std::all_of(layer.channel_scales.begin(), layer.channel_scales.end(), usable)) {
            return false;
        }
    }
    const DataType bias_type = IsFloat(layer) ? DataType::Float32 : DataType::Signed32;
    return !has_bias ||
           (inputs.size() > 2 && inputs[2].IsConstant() && inputs[2].GetDataType() == bias_type &&
            inputs[2].GetNumElements() == channels);
}

bool ReadAxis(unsigned size, unsigned stride, unsigned dilation, unsigned padding, Axis& axis) {
    constexpr unsigned kMost = 1 << 14;
    axis = {int(size), int(stride), int(dilation), int(padding)};
    return std::min({size, stride, dilation}) > 0 &&
           std::max({size, stride, dilation, padding}) <= kMost;
}

// Whether `outputs` windows are as many as fit.
bool Fits(const Axis& axis, int inputs, unsigned padding_after, int outputs) {
    const int64_t room = int64_t{inputs} + axis.padding + padding_after - axis.Extent();
    return room >= 0 && room / axis.stride + 1 == outputs;
}

template <class Descriptor>
bool ReadConvolution(const Descriptor& how, const Infos& inputs, unsigned channel_axis,
                     Layer& layer) {
    const Tensor &input = layer.input, &output = layer.output, &weights = layer.operand;
    if (how.m_DataLayout != armnn::DataLayout::NHWC || inputs[0].GetNumDimensions() != 4 ||
        input.batch != output.batch ||
        !ReadWeights(inputs, how.m_BiasEnabled, channel_axis, layer) ||
        !ReadAxis(weights.height, how.m_StrideY, how.m_DilationY, how.m_PadTop, layer.rows) ||
        !ReadAxis(weights.width, how.m_StrideX, how.m_DilationX, how.m_PadLeft, layer.columns)) {
        return false;
    }
    const double padded_bytes = (1.0 * input.height + how.m_PadTop + how.m_PadBottom) *
                                (1.0 * input.width + how.m_PadLeft + how.m_PadRight) *
                                weights.channels * sizeof(float);
    return padded_bytes <= kMostBytes &&
           Fits(layer.rows, input.height, how.m_PadBottom, output.height) &&
           Fits(layer.columns, input.width, how.m_PadRight, output.width);
}

std::optional<Choice> ChooseFloatConvolution(const Layer& layer) {
    const Axis &rows = layer.rows, &columns = layer.columns;
    if (std::max({rows.stride, columns.stride, rows.dilation, columns.dilation}) > 1) {
        return CHOICE(MakeConvF32, layer);
    }
    const int depth = layer.input.channels;
    if (rows.size == 3 && columns.size == 3) {
        // The transforms cost more than they save on few channels, or on patches mostly empty.
        const int patches = DivideUp(layer.output.height, 4) * DivideUp(layer.output.width, 4);
        const bool pays =
            depth >= 8 && layer.output.channels >= 8 && layer.output.Pixels() >= 6 * patches;
        return pays ? CHOICE(MakeWinogradF32, layer) : CHOICE(MakeConvF32, layer);
    }
    // ACL has Winograd transforms for further sizes, and uses them from 16 channels up.
    const int longer = std::max(rows.size, columns.size),
              shorter = std::min(rows.size, columns.size);
    const bool acl_wins =
        shorter == 1 ? longer == 3 || longer == 5 || longer == 7 : shorter == 5 && longer == 5;
    if (acl_wins && depth >= 16) return std::nullopt;
    return CHOICE(MakeConvF32, layer);
}

std::optional<Choice> ChooseFor(const armnn::Convolution2dDescriptor& how, const Infos& inputs,
                                Layer& layer) {
    if (!ReadConvolution(how, inputs, 0, layer) || inputs.at(1).GetNumDimensions() != 4 ||
        layer.operand.channels != layer.input.channels) {
        return std::nullopt;
    }
    return IsFloat(layer) ? ChooseFloatConvolution(layer) : CHOICE(MakeConvQ8, layer);
}

std::optional<Choice> ChooseFor(const armnn::DepthwiseConvolution2dDescriptor& how,
                                const Infos& inputs, Layer& layer) {
    if (!ReadConvolution(how, inputs, 3, layer) || layer.operand.batch != 1 ||
        layer.output.channels % layer.input.channels != 0) {
        return std::nullopt;
    }
    return IsFloat(layer) ? CHOICE(MakeDepthwiseF32, layer) : CHOICE(MakeDepthwiseQ8, layer);
}

std::optional<Choice> ChooseFor(const armnn::FullyConnectedDescriptor& how, const Infos& inputs,
                                Layer& layer) {
    layer.weights_by_depth = !how.m_TransposeWeightMatrix;
    if (!ReadWeights(inputs, how.m_BiasEnabled, layer.weights_by_depth ? 1 : 0, layer) ||
        inputs.at(1).GetNumDimensions() != 2) {
        return std::nullopt;
    }
    const int depth = layer.operand.Elements() / layer.output.channels;
    const int rows = layer.output.Elements() / layer.output.channels;
    if (int64_t{rows} * depth != layer.input.Elements()) return std::nullopt;
    layer.input.channels = depth;
    for (Tensor* tensor : {&layer.input, &layer.output}) {
        tensor->batch = tensor->width = 1;
        tensor->height = rows;
    }
    return IsFloat(layer) ? CHOICE(MakeConvF32, layer) : CHOICE(MakeConvQ8, layer);
}

std::optional<Choice> ChooseFor(const armnn::Pooling2dDescriptor& how, const Infos& inputs,
                                Layer& layer) {
    const Tensor &input = layer.input, &output = layer.output;
    layer.average = how.m_PoolType == armnn::PoolingAlgorithm::Average;
    const bool padded = how.m_PadTop || how.m_PadBottom || how.m_PadLeft || how.m_PadRight;
    const bool takes = (layer.average || how.m_PoolType == armnn::PoolingAlgorithm::Max) &&
                       (!padded || how.m_PaddingMethod == armnn::PaddingMethod::Exclude) &&
                       how.m_DataLayout == armnn::DataLayout::NHWC &&
                       inputs[0].GetNumDimensions() == 4 && KeepsEncoding(layer) &&
                       input.PixelBytes() >= kPoolPixelBytes && input.batch == output.batch &&
                       input.channels == output.channels &&
                       ReadAxis(how.m_PoolHeight, how.m_StrideY, 1, how.m_PadTop, layer.rows) &&
                       ReadAxis(how.m_PoolWidth, how.m_StrideX, 1, how.m_PadLeft, layer.columns) &&
                       std::max(how.m_PadTop, how.m_PadBottom) < how.m_PoolHeight &&
                       std::max(how.m_PadLeft, how.m_PadRight) < how.m_PoolWidth &&
                       Fits(layer.rows, input.height, how.m_PadBottom, output.height) &&
                       Fits(layer.columns, input.width, how.m_PadRight, output.width);
    if (!takes) return std::nullopt;
    return CHOICE(MakePool, layer);
}

// Whether broadcasting `part` to the shape of `whole` only repeats it from end to end.
bool Repeats(const Tensor& part, const Tensor& whole) {
    int shared = 1;
    for (int Tensor::*axis : {&Tensor::channels, &Tensor::width, &Tensor::height, &Tensor::batch}) {
        if (part.*axis != whole.*axis) break;
        shared *= part.*axis;
    }
    return shared == part.Elements();
}

std::optional<Choice> ChooseFor(const armnn::ElementwiseBinaryDescriptor& how, const Infos& inputs,
                                Layer& layer) {
    if (!ReadActivations(inputs.at(1), layer.operand) || layer.operand.type != layer.input.type) {
        return std::nullopt;
    }
    if (how.m_Operation == armnn::BinaryOperation::Mul && !IsFloat(layer) &&
        Repeats(layer.input, layer.output) && Repeats(layer.operand, layer.output) &&
        std::max(layer.input.Elements(), layer.operand.Elements()) == layer.output.Elements()) {
        return CHOICE(MakeMulQ8, layer);
    }
    const bool takes =
        how.m_Operation == armnn::BinaryOperation::Add &&
        layer.input.Elements() == layer.output.Elements() &&
        layer.operand.Elements() == layer.output.Elements() &&
        std::max(layer.input.scale, layer.operand.scale) <= kAddScaleRatio * layer.output.scale;
    if (!takes) return std::nullopt;
    return IsFloat(layer) ? CHOICE(MakeAddF32, layer) : CHOICE(MakeAddQ8, layer);
}

std::optional<Choice> ChooseFor(const armnn::SoftmaxDescriptor& how, const Infos& inputs,
                                Layer& layer) {
    layer.beta = how.m_Beta;
    const int last_axis = static_cast<int>(inputs[0].GetNumDimensions()) - 1;
    const bool takes = (how.m_Axis == -1 || how.m_Axis == last_axis) && how.m_Beta > 0 &&
                       layer.input.Elements() == layer.output.Elements();
    if (!takes) return std::nullopt;
    return CHOICE(MakeSoftmax, layer);
}

std::optional<Choice> ChooseFor(const armnn::ActivationDescriptor& how, const Infos&,
                                Layer& layer) {
    using armnn::ActivationFunction;
    if (layer.input.Elements() != layer.output.Elements()) return std::nullopt;
    if (Absorb(how, layer) && KeepsEncoding(layer)) return CHOICE(MakeClamp, layer);
    if (how.m_Function == ActivationFunction::HardSwish) {
        layer.curve = Curve::kHardSwish;
    } else if (how.m_Function == ActivationFunction::Sigmoid) {
        layer.curve = Curve::kLogistic;
    } else if (how.m_Function == ActivationFunction::TanH && how.m_A == 1 && how.m_B == 1 &&
               !IsFloat(layer)) {
        layer.curve = Curve::kTanh;
    } else {
        return std::nullopt;
    }
    return IsFloat(layer) ? CHOICE(MakeCurveF32, layer) : CHOICE(MakeCurveQ8, layer);
}

// A mean over neighbouring axes is an average pool with one window.
std::optional<Choice> ChooseFor(const armnn::MeanDescriptor& how, const Infos& inputs,
                                Layer& layer) {
    const armnn::TensorShape& shape = inputs[0].GetShape();
    Tensor& input = layer.input;
    input.batch = input.height = input.width = input.channels = 1;
    bool reached = false;
    for (unsigned axis = 0; axis < shape.GetNumDimensions(); ++axis) {
        const bool reduced = std::count(how.m_Axis.begin(), how.m_Axis.end(), axis) > 0;
        if (reduced && input.channels > 1) return std::nullopt;
        reached |= reduced;
        (reduced ? input.width : reached ? input.channels : input.batch) *= shape[axis];
    }
    constexpr int kLongestSum = 1 << 23;  // of bytes, in 32 bits
    if (input.PixelBytes() < kPoolPixelBytes || input.width > kLongestSum ||
        layer.output.Elements() != input.batch * input.channels) {
        return std::nullopt;
    }
    layer.output = {
        input.type, input.batch, 1, 1, input.channels, layer.output.scale, layer.output.zero_point};
    layer.columns.size = input.width;
    layer.average = true;
    return CHOICE(MakePool, layer);
}

std::optional<Choice> ChooseFor(const armnn::ReshapeDescriptor&, const Infos&, Layer& layer) {
    if (layer.input.Elements() != layer.output.Elements()) return std::nullopt;
    return CHOICE(MakeCopy, layer);
}

}  // namespace

std::optional<Choice> Choose(armnn::LayerType type, const armnn::BaseDescriptor& descriptor,
                             const Infos& inputs, const TensorInfo& output) {
    return WithDescriptorType(type, [&](auto* kind) -> std::optional<Choice> {
        Layer layer;
        if (inputs.empty() || !ReadActivations(inputs[0], layer.input) ||
            !ReadActivations(output, layer.output) || layer.input.type != layer.output.type) {
            return std::nullopt;
        }
        return ChooseFor(static_cast<decltype(*kind)>(descriptor), inputs, layer);
    });
}

bool TakesConstant(const TensorInfo& info) {
    return TypeOf(info) || info.GetDataType() == DataType::Signed32;
}

bool Absorb(const armnn::ActivationDescriptor& activation, Layer& layer) {
    if (activation.m_Function == armnn::ActivationFunction::ReLu) {
        layer.min = 0;
        return true;
    }
    if (activation.m_Function != armnn::ActivationFunction::BoundedReLu) return false;
    layer.min = activation.m_B;
    layer.max = activation.m_A;
    return layer.min <= layer.max;
}

}  // namespace armnn_deploy::kernels
