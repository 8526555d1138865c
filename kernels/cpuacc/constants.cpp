#include "cpuacc/constants.hpp"

#include <layers/ConstantLayer.hpp>
#include <neon/NeonTensorHandle.hpp>

#include "cpuacc/workload.hpp"

namespace armnn_deploy::kernels {
namespace {

template <class Kind>
Kind* WorkloadOf(armnn::Layer& layer, const Workloads& workloads) {
    const auto found = workloads.find(&layer);
    return found == workloads.end() ? nullptr : dynamic_cast<Kind*>(found->second);
}

armnn::ConstantLayer* ConstantAt(armnn::Layer& layer, unsigned slot) {
    armnn::Layer& source = layer.GetInputSlot(slot).GetConnectedOutputSlot()->GetOwningLayer();
    const bool is_constant = source.GetType() == armnn::LayerType::Constant;
    return is_constant ? static_cast<armnn::ConstantLayer*>(&source) : nullptr;
}

// A tensor that waits for imported memory is never allocated.
void Drop(armnn::ConstantLayer& constant, const Workloads& workloads) {
    auto* workload = WorkloadOf<ConstantWorkload>(constant, workloads);
    auto* tensor = dynamic_cast<armnn::NeonTensorHandle*>(constant.GetOutputHandler().GetData());
    if (!workload || !tensor) return;
    tensor->SetImportEnabledFlag(true);
    workload->Own(nullptr);
    constant.m_LayerOutput.reset();
}

}  // namespace

void SettleConstants(const Workloads& workloads) {
    std::map<armnn::Layer*, unsigned> times_packed;
    for (const auto& [layer, any] : workloads) {
        auto* workload = dynamic_cast<KernelWorkload*>(any);
        if (!workload || !workload->AwaitsWeights()) continue;
        const bool has_bias = layer->GetNumInputSlots() > 2;
        armnn::ConstantLayer *weights = ConstantAt(*layer, 1),
                             *bias = has_bias ? ConstantAt(*layer, 2) : nullptr;
        if (!weights || (has_bias && !bias)) continue;
        workload->Pack(weights->m_LayerOutput->Map(true),
                       bias ? bias->m_LayerOutput->Map(true) : nullptr);
        for (armnn::ConstantLayer* constant : {weights, bias}) {
            if (constant &&
                ++times_packed[constant] == constant->GetOutputSlot(0).GetNumConnections()) {
                Drop(*constant, workloads);
            }
        }
    }
    for (const auto& [layer, any] : workloads) {
        if (auto* workload = dynamic_cast<ConstantWorkload*>(any)) {
            workload->Own(std::move(static_cast<armnn::ConstantLayer*>(layer)->m_LayerOutput));
        }
    }
}

}  // namespace armnn_deploy::kernels
