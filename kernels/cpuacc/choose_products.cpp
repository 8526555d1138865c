// Layers that multiply by weights, or by a second matrix.
#include <cmath>

#include "cpuacc/choosers.hpp"

namespace armnn_deploy::kernels {
namespace {

using armnn::DataLayout;

bool IsHybrid(const Layer& layer) { return IsFloat(layer) && layer.operand.type != Type::kFloat; }

bool SuitsInput(const Tensor& weights, const Tensor& input) {
    if (input.type != Type::kFloat) return weights.ElementBytes() == 1;
    return weights.type == Type::kFloat || (weights.type == Type::kInt8 && weights.zero_point == 0);
}

// Weights are packed once, so they and the bias must be constant.
bool ReadWeights(const Infos& inputs, bool has_bias, unsigned channel_axis, Layer& layer) {
    if (inputs.size() < (has_bias ? 3u : 2u)) return false;
    const armnn::TensorInfo& weights = inputs[1];
    const auto channels = static_cast<unsigned>(layer.output.channels);
    if (!weights.IsConstant() || !Read(weights, layer.operand) ||
        !SuitsInput(layer.operand, layer.input) || weights.GetNumDimensions() <= channel_axis ||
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
    const auto bias_type = IsFloat(layer) ? armnn::DataType::Float32 : armnn::DataType::Signed32;
    return !has_bias || (inputs[2].IsConstant() && inputs[2].GetDataType() == bias_type &&
                         inputs[2].GetNumElements() == channels);
}

template <class Descriptor>
bool ReadFilters(const Descriptor& how, const Infos& inputs, unsigned channel_axis, Layer& layer) {
    return how.m_DataLayout == DataLayout::NHWC && inputs[0].GetNumDimensions() == 4 &&
           layer.input.batch == layer.output.batch &&
           ReadWeights(inputs, how.m_BiasEnabled, channel_axis, layer) &&
           inputs[1].GetNumDimensions() == 4;
}

template <class Descriptor>
bool ReadConvolution(const Request& request, unsigned channel_axis, Layer& layer) {
    const auto& how = request.Parameters<Descriptor>();
    const Tensor &input = layer.input, &output = layer.output, &weights = layer.operand;
    if (!ReadFilters(how, request.inputs, channel_axis, layer) ||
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

bool IsDense(const Layer& layer) {
    const Axis &rows = layer.rows, &columns = layer.columns;
    return std::max({rows.stride, columns.stride, rows.dilation, columns.dilation}) == 1;
}

// The transforms cost more than they save on few channels, or on patches mostly empty.
bool WinogradPays(const Layer& layer) {
    const int patches = DivideUp(layer.output.height, 4) * DivideUp(layer.output.width, 4);
    return IsDense(layer) && layer.rows.size == 3 && layer.columns.size == 3 &&
           layer.input.channels >= 8 && layer.output.channels >= 8 &&
           layer.output.Pixels() >= 6 * patches;
}

// ACL has Winograd transforms for further sizes, and uses them from 16 channels up.
bool AclWins(const Layer& layer) {
    const auto [shorter, longer] = std::minmax(layer.rows.size, layer.columns.size);
    return IsDense(layer) && layer.input.channels >= 16 &&
           (shorter == 1 ? longer == 3 || longer == 5 || longer == 7 : shorter == 5 && longer == 5);
}

Answer ChooseProduct(const Layer& layer) {
    if (!IsFloat(layer)) return CHOICE(MakeConvQ8, layer);
    if (IsHybrid(layer)) return CHOICE(MakeHybridConv, layer);
    if (AclWins(layer)) return std::nullopt;
    return WinogradPays(layer) ? CHOICE(MakeWinogradF32, layer) : CHOICE(MakeConvF32, layer);
}

}  // namespace

Answer ChooseConvolution(const Request& request, Layer& layer) {
    if (!ReadConvolution<armnn::Convolution2dDescriptor>(request, 0, layer) ||
        layer.operand.channels != layer.input.channels) {
        return std::nullopt;
    }
    return ChooseProduct(layer);
}

Answer ChooseDepthwise(const Request& request, Layer& layer) {
    if (!ReadConvolution<armnn::DepthwiseConvolution2dDescriptor>(request, 3, layer) ||
        IsHybrid(layer) || layer.operand.batch != 1 ||
        layer.output.channels % layer.input.channels != 0) {
        return std::nullopt;
    }
    return IsFloat(layer) ? CHOICE(MakeDepthwiseF32, layer) : CHOICE(MakeDepthwiseQ8, layer);
}

Answer ChooseFullyConnected(const Request& request, Layer& layer) {
    const auto& how = request.Parameters<armnn::FullyConnectedDescriptor>();
    layer.weights_by_depth = !how.m_TransposeWeightMatrix;
    if (!ReadWeights(request.inputs, how.m_BiasEnabled, layer.weights_by_depth ? 1 : 0, layer) ||
        request.inputs[1].GetNumDimensions() != 2) {
        return std::nullopt;
    }
    const int depth = layer.operand.Elements() / layer.output.channels;
    const int rows = layer.output.Elements() / layer.output.channels;
    if (int64_t{rows} * depth != layer.input.Elements()) return std::nullopt;
    layer.input.channels = depth;
    for (Tensor* tensor : {&layer.input, &layer.output}) {
        tensor->batch = tensor->height = 1;
        tensor->width = rows;
    }
    return ChooseProduct(layer);
}

Answer ChooseTransposedConvolution(const Request& request, Layer& layer) {
    constexpr unsigned kLongestStride = 32;  // each pair of remainders has a kernel of its own
    const auto& how = request.Parameters<armnn::TransposeConvolution2dDescriptor>();
    const Tensor &output = layer.output, &weights = layer.operand;
    if (!ReadFilters(how, request.inputs, 0, layer) || IsHybrid(layer) ||
        weights.channels != layer.input.channels ||
        !ReadAxis(weights.height, how.m_StrideY, 1, how.m_PadTop, layer.rows) ||
        !ReadAxis(weights.width, how.m_StrideX, 1, how.m_PadLeft, layer.columns) ||
        std::max(how.m_StrideY, how.m_StrideX) > kLongestStride ||
        layer.rows.padding >= weights.height || layer.columns.padding >= weights.width) {
        return std::nullopt;
    }
    const double staged_bytes = (1.0 * output.height + weights.height) *
                                (1.0 * output.width + weights.width) * layer.input.PixelBytes();
    if (staged_bytes + 128.0 * output.PixelBytes() > kMostBytes) return std::nullopt;
    return IsFloat(layer) ? CHOICE(MakeTransposedConvF32, layer)
                          : CHOICE(MakeTransposedConvQ8, layer);
}

Answer ChooseMatMul(const Request& request, Layer& layer) {
    const auto& how = request.Parameters<armnn::BatchMatMulDescriptor>();
    const Tensor &left = layer.input, &right = layer.operand, &output = layer.output;
    // To Arm NN an adjoint is no transpose, and with NHWC the matrices are not the last two axes.
    if (how.m_AdjointX || how.m_AdjointY || how.m_DataLayoutX != DataLayout::NCHW ||
        how.m_DataLayoutY != DataLayout::NCHW ||
        !ReadActivations(request.inputs.at(1), layer.operand) || right.type != left.type ||
        left.type == Type::kUint8) {
        return std::nullopt;
    }
    layer.input_by_depth = how.m_TransposeX;
    layer.weights_by_depth = !how.m_TransposeY;
    const auto pairs_up = [&](const Tensor& side) {
        return side.batch * side.height == 1 ||
               (side.batch == output.batch && side.height == output.height);
    };
    const auto sides = [](const Tensor& matrix, bool transposed) {
        return transposed ? std::pair(matrix.channels, matrix.width)
                          : std::pair(matrix.width, matrix.channels);
    };
    const auto [rows, depth] = sides(left, how.m_TransposeX);
    const double scratch_bytes = 4.0 * (depth + 16) * (2.0 * output.channels + rows + 16);
    if (!pairs_up(left) || !pairs_up(right) || rows != output.width ||
        sides(right, how.m_TransposeY) != std::pair(depth, output.channels) ||
        scratch_bytes > kMostBytes) {
        return std::nullopt;
    }
    return IsFloat(layer) ? CHOICE(MakeMatMulF32, layer) : CHOICE(MakeMatMulQ8, layer);
}

// Widening costs little where many pixels share it. Large weights stay narrow anyway: they save
// most memory, and fetching floats from beyond the cache would take longer.
bool KeepsWeightsNarrow(const Request& request) {
    constexpr int kManyPixels = 32, kLargeWeights = 1 << 18;
    const Answer choice = Choose(request);
    if (!choice) return false;
    const Layer& layer = choice->steps[0].layer;
    return layer.operand.Elements() >= kLargeWeights ||
           (layer.output.Pixels() >= kManyPixels && !WinogradPays(layer) && !AclWins(layer));
}

}  // namespace armnn_deploy::kernels
