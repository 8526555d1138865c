// Which layers the kernels take. The answer depends on a layer's parameters and shapes alone, never
// on threads, data or the CPU: pruning learns it from one run and cuts the rest.
#pragma once

#include <armnn/Descriptors.hpp>
#include <armnn/Tensor.hpp>
#include <optional>

#include "common/kernel.hpp"

namespace armnn_deploy::kernels {

struct Choice {
    const char* name;  // of `make`
    std::unique_ptr<Kernel> (*make)(const Layer&);
    Layer layer;
};

// Returns visit(null pointer to the layer's kind of descriptor), if the kernels know the type.
template <class Visit>
std::optional<Choice> WithDescriptorType(armnn::LayerType type, Visit visit) {
    using namespace armnn;
    switch (type) {
        case LayerType::Activation:
            return visit(static_cast<const ActivationDescriptor*>(nullptr));
        case LayerType::Convolution2d:
            return visit(static_cast<const Convolution2dDescriptor*>(nullptr));
        case LayerType::DepthwiseConvolution2d:
            return visit(static_cast<const DepthwiseConvolution2dDescriptor*>(nullptr));
        case LayerType::ElementwiseBinary:
            return visit(static_cast<const ElementwiseBinaryDescriptor*>(nullptr));
        case LayerType::FullyConnected:
            return visit(static_cast<const FullyConnectedDescriptor*>(nullptr));
        case LayerType::Mean:
            return visit(static_cast<const MeanDescriptor*>(nullptr));
        case LayerType::Pooling2d:
            return visit(static_cast<const Pooling2dDescriptor*>(nullptr));
        case LayerType::Reshape:
            return visit(static_cast<const ReshapeDescriptor*>(nullptr));
        case LayerType::Softmax:
            return visit(static_cast<const SoftmaxDescriptor*>(nullptr));
        default:
            return std::nullopt;
    }
}

// `inputs` are in the order of the layer's slots. Nothing means that the layer is left to ACL.
std::optional<Choice> Choose(armnn::LayerType type, const armnn::BaseDescriptor& descriptor,
                             const std::vector<armnn::TensorInfo>& inputs,
                             const armnn::TensorInfo& output);

bool TakesConstant(const armnn::TensorInfo& info);

// Makes `layer` apply the activation to its output, if that only clamps.
bool Absorb(const armnn::ActivationDescriptor& activation, Layer& layer);

}  // namespace armnn_deploy::kernels
