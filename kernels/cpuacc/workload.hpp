// Runs a kernel on CpuAcc's tensors and threads.
#pragma once

#include <arm_compute/runtime/IScheduler.h>

#include <armnn/backends/IWorkload.hpp>
#include <armnn/backends/TensorHandle.hpp>

#include "cpuacc/choice.hpp"
#include "cpuacc/dense.hpp"

namespace armnn_deploy::kernels {

// What CpuAcc's own workloads refuse, this one does too.
class Workload : public armnn::IWorkload {
public:
    explicit Workload(std::string name);

    void PostAllocationConfigure() override {}
    arm::pipe::ProfilingGuid GetGuid() const final { return guid_; }
    const std::string& GetName() const final { return name_; }

    void ExecuteAsync(armnn::ExecutionData&) final { Refuse(); }
    bool SupportsTensorHandleReplacement() const final { return false; }
    void ReplaceInputTensorHandle(armnn::ITensorHandle*, unsigned) final { Refuse(); }
    void ReplaceOutputTensorHandle(armnn::ITensorHandle*, unsigned) final { Refuse(); }

private:
    static void Refuse();

    const std::string name_;
    const arm::pipe::ProfilingGuid guid_;
};

// Fills a constant layer's tensor once. CpuAcc's own spends 700 instructions on every inference.
class ConstantWorkload final : public Workload {
public:
    ConstantWorkload(const armnn::ConstantQueueDescriptor& constant, const std::string& name)
        : Workload(name), values_(constant.m_LayerOutput), output_(constant.m_Outputs[0]) {}

    // Takes the layer's values over, to free them once the tensor has them. Null fills nothing.
    void Own(std::shared_ptr<armnn::ConstTensorHandle> values) {
        owned_ = std::move(values);
        values_ = owned_.get();
    }
    void Execute() const override {
        if (values_) Fill();
    }

private:
    void Fill() const;

    mutable const armnn::ConstTensorHandle* values_;
    mutable std::shared_ptr<armnn::ConstTensorHandle> owned_;
    armnn::ITensorHandle* const output_;
};

class KernelWorkload final : public Workload {
public:
    KernelWorkload(const Choice& choice, const armnn::QueueDescriptor& tensors,
                   const std::string& name);

    // If nobody else packs the weights, the first inference does.
    bool AwaitsWeights() const { return awaits_weights_; }
    void Pack(const void* weights, const void* bias) const;

    void PostAllocationConfigure() override;
    void Execute() const override;

private:
    struct Run {
        std::unique_ptr<Kernel> kernel;
        unsigned input, output;
        int scratch_bytes, most_threads;
    };

    void RunAll() const;
    void RunShared(const Run& run, const Buffers& buffers, int threads) const;
    void PackFromTensors() const;

    const std::vector<armnn::ITensorHandle*> input_handles_, output_handles_;
    const std::string event_;
    std::vector<Run> runs_;
    bool has_weights_ = false, has_operand_ = false;
    mutable bool awaits_weights_ = false;
    mutable std::vector<Dense> inputs_, outputs_;
    mutable std::vector<arm_compute::IScheduler::Workload> shares_;
};

}  // namespace armnn_deploy::kernels
