#include <cmath>

#include "cpuacc/choosers.hpp"

namespace armnn_deploy::kernels {
namespace {

using armnn::DataType;
using armnn::LayerType;
using armnn::TensorInfo;

std::optional<Type> TypeOf(const TensorInfo& info) {
    switch (info.GetDataType()) {
        case DataType::Float32:
            return Type::kFloat;
        case DataType::QAsymmU8:
            return Type::kUint8;
        case DataType::QAsymmS8:
        case DataType::QSymmS8:
            return Type::kInt8;
        case DataType::QSymmS16:
            return Type::kInt16;
        default:
            return std::nullopt;
    }
}

Chooser* ChooserFor(LayerType type) {
    static constexpr std::pair<LayerType, Chooser*> kChoosers[] = {
        {LayerType::Activation, ChooseActivation},
        {LayerType::BatchMatMul, ChooseMatMul},
        {LayerType::Convolution2d, ChooseConvolution},
        {LayerType::DepthwiseConvolution2d, ChooseDepthwise},
        {LayerType::ElementwiseBinary, ChooseBinary},
        {LayerType::ElementwiseUnary, ChooseUnary},
        {LayerType::FullyConnected, ChooseFullyConnected},
        {LayerType::Mean, ChooseMean},
        {LayerType::Pooling2d, ChoosePooling},
        {LayerType::Prelu, ChoosePrelu},
        {LayerType::Reduce, ChooseReduce},
        {LayerType::Resize, ChooseResize},
        {LayerType::Softmax, ChooseSoftmax},
        {LayerType::TransposeConvolution2d, ChooseTransposedConvolution},
    };
    for (const auto& [known, chooser] : kChoosers) {
        if (known == type) return chooser;
    }
    return nullptr;
}

}  // namespace

Answer Choose(const Request& request) {
    if (request.inputs.empty() || request.outputs.empty()) return std::nullopt;
    if (request.type == LayerType::Quantize || request.type == LayerType::Dequantize) {
        return ChooseConversion(request);
    }
    Chooser* chooser = ChooserFor(request.type);
    if (!chooser) return ChooseMove(request);
    Layer layer;
    if (!ReadActivations(request.inputs[0], layer.input) ||
        !ReadActivations(request.outputs[0], layer.output) ||
        layer.input.type != layer.output.type || layer.input.type == Type::kInt16) {
        return std::nullopt;
    }
    return chooser(request, layer);
}

Answer InOneStep(const char* name, std::unique_ptr<Kernel> (*make)(const Layer&),
                 const Layer& layer) {
    return Choice{name, make, {{layer}}};
}

bool TakesConstant(const TensorInfo& info) {
    return TypeOf(info) || info.GetDataType() == DataType::Signed32;
}

bool HasUsableSize(const TensorInfo& info) {
    const armnn::TensorShape& shape = info.GetShape();
    if (shape.GetDimensionality() != armnn::Dimensionality::Specified ||
        !shape.AreAllDimensionsSpecified()) {
        return false;
    }
    double bytes = armnn::GetDataTypeSize(info.GetDataType());
    for (unsigned axis = 0; axis < shape.GetNumDimensions(); ++axis) bytes *= shape[axis];
    return bytes > 0 && bytes <= kMostBytes;
}

bool Read(const TensorInfo& info, Tensor& tensor) {
    if (!TypeOf(info) || !HasUsableSize(info)) return false;
    tensor = {*TypeOf(info)};
    int* const sizes[] = {&tensor.channels, &tensor.width, &tensor.height, &tensor.batch};
    for (unsigned back = 0, rank = info.GetNumDimensions(); back < rank; ++back) {
        *sizes[std::min(back, 3u)] *= static_cast<int>(info.GetShape()[rank - 1 - back]);
    }
    if (tensor.type == Type::kFloat || info.HasMultipleQuantizationScales()) return true;
    tensor.scale = info.GetQuantizationScale();
    tensor.zero_point = info.GetQuantizationOffset();
    if (!std::isnormal(tensor.scale) || tensor.scale < 0) return false;
    if (tensor.type == Type::kInt16) return tensor.zero_point == 0;
    const int lowest = tensor.type == Type::kInt8 ? -128 : 0;
    return tensor.zero_point >= lowest && tensor.zero_point <= lowest + 255;
}

bool ReadActivations(const TensorInfo& info, Tensor& tensor) {
    return !info.HasMultipleQuantizationScales() && Read(info, tensor);
}

bool ReadAxis(unsigned size, unsigned stride, unsigned dilation, unsigned padding, Axis& axis) {
    constexpr unsigned kMost = 1 << 14;
    axis = {int(size), int(stride), int(dilation), int(padding)};
    return std::min({size, stride, dilation}) > 0 &&
           std::max({size, stride, dilation, padding}) <= kMost;
}

bool Fits(const Axis& axis, int inputs, unsigned padding_after, int outputs) {
    const int64_t room = int64_t{inputs} + axis.padding + padding_after - axis.Extent();
    return room >= 0 && room / axis.stride + 1 == outputs;
}

}  // namespace armnn_deploy::kernels
