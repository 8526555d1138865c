// What the patched Arm NN asks of the kernels, mostly before CpuAcc turns to ACL.
#include <Layer.hpp>
#include <armnn/INetwork.hpp>
#include <armnn/backends/OptimizationViews.hpp>
#include <cstdio>
#include <cstdlib>
#include <neon/NeonOverrides.hpp>

#include "cpuacc/constants.hpp"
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

// Arm NN lists the outputs last, except where there are weights.
Request RequestFor(LayerType type, const Infos& infos, const armnn::BaseDescriptor& descriptor) {
    const bool has_weights =
        type == LayerType::Convolution2d || type == LayerType::DepthwiseConvolution2d ||
        type == LayerType::FullyConnected || type == LayerType::TransposeConvolution2d;
    const auto first =
        has_weights || type == LayerType::Splitter ? infos.begin() + 1 : infos.end() - 1;
    const auto last = has_weights ? first + 1 : infos.end();
    Request request{type, {infos.begin(), first}, {first, last}, &descriptor};
    for (auto rest = last; rest != infos.end(); ++rest) request.inputs.push_back(*rest);
    return request;
}

Request RequestFor(const armnn::Layer& layer) {
    Request request{layer.GetType(), {}, {}, &layer.GetParameters()};
    for (const auto& slot : layer.GetInputSlots()) request.inputs.push_back(slot.GetTensorInfo());
    for (const auto& slot : layer.GetOutputSlots()) request.outputs.push_back(slot.GetTensorInfo());
    return request;
}

bool Takes(LayerType type, const Infos& infos, const armnn::BaseDescriptor& descriptor) {
    if (type == LayerType::Constant) return TakesConstant(infos.at(0));
    return infos.size() > 1 && Choose(RequestFor(type, infos, descriptor));
}

bool IsLayerSupported(LayerType type, const Infos& infos, const armnn::BaseDescriptor& descriptor) {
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
    Answer choice = Choose(RequestFor(layer));
    if (!choice) return false;

    armnn::OutputSlot& output = layer.GetOutputSlot(0);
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
    if (!Absorb(activation, choice->steps[0].layer)) return true;
    const std::string name = "fused-" + next.GetNameStr() + "-into-" + layer.GetNameStr();
    auto* fused = static_cast<armnn::Layer*>(AddTwin(layer, *views.GetINetwork(), name.c_str()));
    if (!fused) return true;

    armnn::SubgraphView::IInputSlots slots;
    for (unsigned index = 0; index < layer.GetNumInputSlots(); ++index) {
        slots.push_back(&layer.GetInputSlot(index));
    }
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
        return std::make_unique<ConstantWorkload>(
            static_cast<const armnn::ConstantQueueDescriptor&>(queue), info.m_Name);
    }
    Request request{type, info.m_InputTensorInfos, info.m_OutputTensorInfos, nullptr, &queue};
    // This layer alone holds its weights itself, and frees them once it has a workload.
    const armnn::ConstTensorHandle *weights = nullptr, *bias = nullptr;
    if (type == LayerType::TransposeConvolution2d) {
        const auto& own = static_cast<const armnn::TransposeConvolution2dQueueDescriptor&>(queue);
        request.inputs.push_back((weights = own.m_Weight)->GetTensorInfo());
        if ((bias = own.m_Bias)) request.inputs.push_back(bias->GetTensorInfo());
    }
    Answer choice = Choose(request);
    const auto* activation = queue.GetAdditionalInformation<armnn::ActivationDescriptor>();
    if (choice && activation && !Absorb(*activation, choice->steps[0].layer)) choice.reset();

    Trace(type, choice ? choice->name : "stock");
    if (!choice) return nullptr;
    auto workload = std::make_unique<KernelWorkload>(*choice, queue, info.m_Name);
    if (weights) workload->Pack(weights->Map(true), bias ? bias->Map(true) : nullptr);
    return workload;
}

}  // namespace

extern "C" const armnn::NeonOverrides armnn_neon_overrides = {IsLayerSupported, OptimizeLayer,
                                                              CreateWorkload};

extern "C" bool armnn_takes_narrow_weights(const armnn::Layer& layer) {
    return KeepsWeightsNarrow(RequestFor(layer));
}

extern "C" void armnn_workloads_made(const Workloads& workloads) { SettleConstants(workloads); }

}  // namespace armnn_deploy::kernels
