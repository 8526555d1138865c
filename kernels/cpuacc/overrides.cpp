// The three questions that the patched CpuAcc asks before it turns to ACL.
#include <Layer.hpp>
#include <armnn/INetwork.hpp>
#include <armnn/backends/OptimizationViews.hpp>
#include <cstdio>
#include <cstdlib>
#include <neon/NeonOverrides.hpp>

#include "cpuacc/workload.hpp"

namespace armnn_deploy::kernels {
namespace {

using armnn::LayerType;

// Pruning reads these lines.
void Trace(LayerType type, const char* kernel) {
    if (!std::getenv("ARMNN_DEPLOY_TRACE_KERNELS")) return;
    std::fprintf(stderr, "armnn-deploy kernel: %s %s\n", armnn::GetLayerTypeAsCString(type),
                 kernel);
}

bool Takes(LayerType type, const std::vector<armnn::TensorInfo>& infos,
           const armnn::BaseDescriptor& descriptor) {
    if (type == LayerType::Constant) return TakesConstant(infos.at(0));
    // The output follows the inputs that are not weights.
    const size_t output = type == LayerType::ElementwiseBinary ? 2 : 1;
    if (infos.size() <= output) return false;
    std::vector<armnn::TensorInfo> inputs = infos;
    inputs.erase(inputs.begin() + output);
    return Choose(type, descriptor, inputs, infos[output]).has_value();
}

bool IsLayerSupported(LayerType type, const std::vector<armnn::TensorInfo>& infos,
                      const armnn::BaseDescriptor& descriptor) {
    if (Takes(type, infos, descriptor)) return true;
    Trace(type, "stock");  // ACL is asked, even about a layer that never gets a workload
    return false;
}

// A new layer like `layer`, if it is of a type that can absorb an activation.
armnn::IConnectableLayer* AddTwin(const armnn::Layer& layer, armnn::INetwork& network,
                                  const char* name) {
    using namespace armnn;
    const BaseDescriptor& how = layer.GetParameters();
    switch (layer.GetType()) {
        case LayerType::Convolution2d:
            return network.AddConvolution2dLayer(static_cast<const Convolution2dDescriptor&>(how),
                                                 name);
        case LayerType::DepthwiseConvolution2d:
            return network.AddDepthwiseConvolution2dLayer(
                static_cast<const DepthwiseConvolution2dDescriptor&>(how), name);
        case LayerType::FullyConnected:
            return network.AddFullyConnectedLayer(static_cast<const FullyConnectedDescriptor&>(how),
                                                  name);
        case LayerType::ElementwiseBinary:
            return network.AddElementwiseBinaryLayer(
                static_cast<const ElementwiseBinaryDescriptor&>(how), name);
        default:
            return nullptr;
    }
}

// Folds a following ReLU into a layer that the kernels take. CpuAcc's own folding would ask ACL.
bool OptimizeLayer(armnn::Layer& layer, std::map<LayerGuid, armnn::Layer*>& untouched,
                   armnn::OptimizationViews& views) {
    // CpuAcc removes most reshapes altogether.
    if (layer.GetNumOutputSlots() != 1 || layer.GetType() == LayerType::Reshape) return false;
    armnn::OutputSlot& output = layer.GetOutputSlot(0);
    std::vector<armnn::TensorInfo> inputs;
    armnn::SubgraphView::IInputSlots slots;
    for (unsigned index = 0; index < layer.GetNumInputSlots(); ++index) {
        inputs.push_back(layer.GetInputSlot(index).GetTensorInfo());
        slots.push_back(&layer.GetInputSlot(index));
    }
    auto choice = Choose(layer.GetType(), layer.GetParameters(), inputs, output.GetTensorInfo());
    if (!choice) return false;

    if (output.GetNumConnections() != 1 ||
        layer.GetAdditionalInformation<armnn::ActivationDescriptor>()) {
        return true;
    }
    armnn::Layer& next = output.GetConnection(0)->GetOwningLayer();
    if (next.GetType() != LayerType::Activation || !untouched.count(next.GetGuid()) ||
        !output.GetTensorInfo().IsTypeSpaceMatch(next.GetOutputSlot(0).GetTensorInfo())) {
        return true;
    }
    const auto& activation = static_cast<const armnn::ActivationDescriptor&>(next.GetParameters());
    if (!Absorb(activation, choice->layer)) return true;
    const std::string name = "fused-" + next.GetNameStr() + "-into-" + layer.GetNameStr();
    auto* fused = static_cast<armnn::Layer*>(AddTwin(layer, *views.GetINetwork(), name.c_str()));
    if (!fused) return true;

    fused->SetAdditionalInfoForObject(std::make_shared<armnn::ActivationDescriptor>(activation));
    views.AddSubstitution(
        {armnn::SubgraphView({&layer, &next}, std::move(slots),
                             armnn::SubgraphView::IOutputSlots{&next.GetOutputSlot(0)}),
         armnn::SubgraphView(fused)});
    untouched.erase(layer.GetGuid());
    untouched.erase(next.GetGuid());
    return true;
}

std::unique_ptr<armnn::IWorkload> CreateWorkload(LayerType type,
                                                 const armnn::QueueDescriptor& queue,
                                                 const armnn::WorkloadInfo& info) {
    if (type == LayerType::Constant && TakesConstant(info.m_OutputTensorInfos[0])) {
        Trace(type, "copied");
        return WorkloadFor(static_cast<const armnn::ConstantQueueDescriptor&>(queue), info.m_Name);
    }
    auto choice = WithDescriptorType(type, [&](auto* kind) {
        using Queue = armnn::QueueDescriptorWithParameters<std::decay_t<decltype(*kind)>>;
        return Choose(type, static_cast<const Queue&>(queue).m_Parameters, info.m_InputTensorInfos,
                      info.m_OutputTensorInfos[0]);
    });
    const auto* activation = queue.GetAdditionalInformation<armnn::ActivationDescriptor>();
    if (choice && activation && !Absorb(*activation, choice->layer)) choice.reset();

    Trace(type, choice ? choice->name : "stock");
    return choice ? WorkloadFor(*choice, queue, info.m_Name) : nullptr;
}

}  // namespace
}  // namespace armnn_deploy::kernels

extern "C" const armnn::NeonOverrides armnn_neon_overrides = {
    armnn_deploy::kernels::IsLayerSupported,
    armnn_deploy::kernels::OptimizeLayer,
    armnn_deploy::kernels::CreateWorkload,
};
