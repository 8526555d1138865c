// Which layers the kernels take. The answer depends on a layer's parameters and shapes alone, never
// on threads, data or the CPU: pruning learns it from one run and cuts the rest.
#pragma once

#include <armnn/Descriptors.hpp>
#include <armnn/Tensor.hpp>
#include <armnn/backends/WorkloadData.hpp>
#include <optional>

#include "common/kernel.hpp"

namespace armnn_deploy::kernels {

using Infos = std::vector<armnn::TensorInfo>;

// A layer that Arm NN asks about.
struct Request {
    template <class Descriptor>
    const Descriptor& Parameters() const {
        using Queue = armnn::QueueDescriptorWithParameters<Descriptor>;
        return queue ? static_cast<const Queue*>(queue)->m_Parameters
                     : *static_cast<const Descriptor*>(descriptor);
    }

    armnn::LayerType type;
    Infos inputs, outputs;  // weights and biases follow the first input
    // One of these has the parameters.
    const armnn::BaseDescriptor* descriptor = nullptr;
    const armnn::QueueDescriptor* queue = nullptr;
};

// One run of a kernel, from one of the layer's inputs to one of its outputs.
struct Step {
    Layer layer;
    unsigned input = 0, output = 0;
};

struct Choice {
    const char* name;  // of `make`
    std::unique_ptr<Kernel> (*make)(const Layer&);
    std::vector<Step> steps;
};

// Nothing means that the layer is left to ACL.
using Answer = std::optional<Choice>;
Answer Choose(const Request& request);

bool TakesConstant(const armnn::TensorInfo& info);

// Whether a float layer is better off with its int8 weights than with floats made of them.
bool KeepsWeightsNarrow(const Request& request);

// Makes `layer` apply the activation to its output, if that only clamps.
bool Absorb(const armnn::ActivationDescriptor& activation, Layer& layer);

}  // namespace armnn_deploy::kernels
