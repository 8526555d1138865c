// Layers that make each output of several neighbouring inputs, with no weights.
#include "cpuacc/choosers.hpp"

namespace armnn_deploy::kernels {
namespace {

// Neighbouring axes count as one. If others follow it, it is a pool's only window.
Answer ChooseReduction(Pooling pooling, const std::vector<unsigned>& axes, const Request& request,
                       Layer& layer) {
    constexpr int kLongestSum = 1 << 23;  // of bytes, in 32 bits
    const armnn::TensorShape& shape = request.inputs[0].GetShape();
    int outer = 1, reduced = 1, inner = 1;
    for (unsigned axis = 0; axis < shape.GetNumDimensions(); ++axis) {
        const bool is_reduced = axes.empty() || std::count(axes.begin(), axes.end(), axis) > 0;
        if (is_reduced && inner > 1 && shape[axis] > 1) return std::nullopt;
        (is_reduced ? reduced : reduced > 1 ? inner : outer) *= shape[axis];
    }
    if (reduced > kLongestSum || layer.output.Elements() != outer * inner) return std::nullopt;
    layer.pooling = pooling;
    const auto shape_as = [outer](Tensor& tensor, int width, int channels) {
        tensor = {tensor.type, 1, outer, width, channels, tensor.scale, tensor.zero_point};
    };
    shape_as(layer.output, 1, inner);
    if (inner == 1 && pooling != Pooling::kMaximum) {
        shape_as(layer.input, 1, reduced);
        return CHOICE(MakeSum, layer);
    }
    shape_as(layer.input, reduced, inner);
    layer.columns.size = reduced;
    if (layer.input.PixelBytes() < kPoolPixelBytes ||
        (pooling == Pooling::kMaximum && !KeepsEncoding(layer))) {
        return std::nullopt;
    }
    return CHOICE(MakePool, layer);
}

bool IsImage(const Request& request, armnn::DataLayout layout, const Layer& layer) {
    return layout == armnn::DataLayout::NHWC && request.inputs[0].GetNumDimensions() == 4 &&
           KeepsEncoding(layer) && layer.input.batch == layer.output.batch &&
           layer.input.channels == layer.output.channels;
}

}  // namespace

Answer ChoosePooling(const Request& request, Layer& layer) {
    const auto& how = request.Parameters<armnn::Pooling2dDescriptor>();
    const Tensor &input = layer.input, &output = layer.output;
    const bool averages = how.m_PoolType == armnn::PoolingAlgorithm::Average;
    layer.pooling = averages ? Pooling::kAverage : Pooling::kMaximum;
    const bool padded = how.m_PadTop || how.m_PadBottom || how.m_PadLeft || how.m_PadRight;
    const bool takes = (averages || how.m_PoolType == armnn::PoolingAlgorithm::Max) &&
                       (!padded || how.m_PaddingMethod == armnn::PaddingMethod::Exclude) &&
                       IsImage(request, how.m_DataLayout, layer) &&
                       input.PixelBytes() >= kPoolPixelBytes &&
                       ReadAxis(how.m_PoolHeight, how.m_StrideY, 1, how.m_PadTop, layer.rows) &&
                       ReadAxis(how.m_PoolWidth, how.m_StrideX, 1, how.m_PadLeft, layer.columns) &&
                       std::max(how.m_PadTop, how.m_PadBottom) < how.m_PoolHeight &&
                       std::max(how.m_PadLeft, how.m_PadRight) < how.m_PoolWidth &&
                       Fits(layer.rows, input.height, how.m_PadBottom, output.height) &&
                       Fits(layer.columns, input.width, how.m_PadRight, output.width);
    if (!takes) return std::nullopt;
    return CHOICE(MakePool, layer);
}

Answer ChooseMean(const Request& request, Layer& layer) {
    const auto& how = request.Parameters<armnn::MeanDescriptor>();
    return ChooseReduction(Pooling::kAverage, how.m_Axis, request, layer);
}

Answer ChooseReduce(const Request& request, Layer& layer) {
    const auto& how = request.Parameters<armnn::ReduceDescriptor>();
    switch (how.m_ReduceOperation) {
        case armnn::ReduceOperation::Max:
            return ChooseReduction(Pooling::kMaximum, how.m_vAxis, request, layer);
        case armnn::ReduceOperation::Sum:
            return ChooseReduction(Pooling::kSum, how.m_vAxis, request, layer);
        default:
            return std::nullopt;
    }
}

Answer ChooseSoftmax(const Request& request, Layer& layer) {
    const auto& how = request.Parameters<armnn::SoftmaxDescriptor>();
    layer.factor = how.m_Beta;
    const int last_axis = static_cast<int>(request.inputs[0].GetNumDimensions()) - 1;
    const bool takes = (how.m_Axis == -1 || how.m_Axis == last_axis) && how.m_Beta > 0 &&
                       layer.input.Elements() == layer.output.Elements() &&
                       4.0 * layer.input.channels <= kMostBytes;
    if (!takes) return std::nullopt;
    return CHOICE(MakeSoftmax, layer);
}

Answer ChooseResize(const Request& request, Layer& layer) {
    const auto& how = request.Parameters<armnn::ResizeDescriptor>();
    const double row_bytes = 4.0 * (layer.input.width + layer.output.width) * layer.input.channels;
    if (!IsImage(request, how.m_DataLayout, layer) || 2 * row_bytes > kMostBytes ||
        (how.m_AlignCorners && how.m_HalfPixelCenters)) {
        return std::nullopt;
    }
    if (how.m_AlignCorners) layer.sampling = Sampling::kAlignedCorners;
    if (how.m_HalfPixelCenters) layer.sampling = Sampling::kHalfPixels;
    return how.m_Method == armnn::ResizeMethod::Bilinear ? CHOICE(MakeBilinear, layer)
                                                         : CHOICE(MakeNearest, layer);
}

}  // namespace armnn_deploy::kernels
