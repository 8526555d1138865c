#include "layer_rules.hpp"

#include "stored_graph.hpp"

namespace armnn_deploy::detail {
namespace {

// Counts from the last axis, which is 1. 0 is for a size that is unknown, or beyond the first.
unsigned SizeOf(const armnn::IOutputSlot* slot, unsigned from_end) {
    if (!slot) return 0;
    const armnn::TensorShape& shape = slot->GetTensorInfo().GetShape();
    if (shape.GetDimensionality() != armnn::Dimensionality::Specified) return 0;
    const unsigned axis = shape.GetNumDimensions() - from_end;
    if (axis >= shape.GetNumDimensions() || !shape.GetDimensionSpecificity(axis)) return 0;
    Require(shape[axis]);
    return shape[axis];
}

}  // namespace

void VerifyLayer(const armnn::IConnectableLayer& layer) {
    using armnn::LayerType;
    // A negative size has wrapped around.
    for (unsigned slot = 0; slot < layer.GetNumOutputSlots(); ++slot) {
        const armnn::IOutputSlot& output = layer.GetOutputSlot(slot);
        std::uint64_t bytes = armnn::GetDataTypeSize(output.GetTensorInfo().GetDataType());
        for (unsigned axis = 1; const unsigned size = SizeOf(&output, axis); ++axis) {
            Require((bytes *= size) <= kLargestTensor);
        }
    }

    const auto input = [&](unsigned slot, unsigned from_end) {
        return SizeOf(layer.GetInputSlot(slot).GetConnection(), from_end);
    };
    switch (layer.GetType()) {
        case LayerType::Comparison:
        case LayerType::ElementwiseBinary:
        case LayerType::Prelu:
            for (unsigned axis = 1; axis <= armnn::MaxNumOfTensorDimensions; ++axis) {
                const unsigned first = input(0, axis), second = input(1, axis);
                Require(first < 2 || second < 2 || first == second);
            }
            break;
        case LayerType::TransposeConvolution2d:
            Require(Agree(input(0, 4), SizeOf(&layer.GetOutputSlot(0), 4)));
            break;
        default:
            break;
    }
}

}  // namespace armnn_deploy::detail
