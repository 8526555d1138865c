#include "cpuacc/workload.hpp"

#include <arm_compute/runtime/Scheduler.h>

#include <Profiling.hpp>
#include <client/include/IProfilingService.hpp>

namespace armnn_deploy::kernels {
namespace {

// Waking a thread takes tens of microseconds, which less work than this does not repay.
constexpr int64_t kLeastCostForAThread = 16 * 1024;

// Each thread has one scratch area for all layers, which therefore tends to be in its cache.
uint8_t* Scratch(int bytes) {
    struct alignas(kCacheLine) Block {
        uint8_t bytes[kCacheLine];
    };
    if (bytes == 0) return nullptr;
    thread_local std::unique_ptr<Block[]> blocks;
    thread_local int capacity = 0;
    if (bytes > capacity) {
        capacity = 0;
        blocks.reset();
        blocks.reset(new Block[DivideUp(bytes, kCacheLine)]);
        capacity = bytes;
    }
    return reinterpret_cast<uint8_t*>(blocks.get());
}

}  // namespace

Workload::Workload(std::string name)
    : name_(std::move(name)), guid_(arm::pipe::IProfilingService::GetNextGuid()) {}

void Workload::Refuse() {
    throw armnn::UnimplementedException("a workload of CpuAcc runs only on its own tensors");
}

void ConstantWorkload::Fill() const {
    Dense output(output_);
    std::memcpy(output.Data(), values_->Map(true), values_->GetTensorInfo().GetNumBytes());
    output.Scatter();
    values_ = nullptr;
    owned_.reset();
}

KernelWorkload::KernelWorkload(const Choice& choice, const armnn::QueueDescriptor& tensors,
                               const std::string& name)
    : Workload(name),
      input_handles_(tensors.m_Inputs),
      output_handles_(tensors.m_Outputs),
      event_(name + "_" + (choice.name + std::strlen("Make")) + "Workload_Execute") {
    // Either all the pieces of a concatenation or a split are views of the whole, or none is.
    if (input_handles_[0]->GetParent() == output_handles_[0] ||
        output_handles_[0]->GetParent() == input_handles_[0]) {
        return;
    }
    for (const Step& step : choice.steps) {
        auto kernel = choice.make(step.layer);
        const int scratch_bytes = kernel->ScratchBytes();
        const int threads = std::clamp<int64_t>(kernel->Cost() / kLeastCostForAThread, 1, 1024);
        runs_.push_back({std::move(kernel), step.input, step.output, scratch_bytes, threads});
    }
    awaits_weights_ = has_weights_ = runs_[0].kernel->HasWeights();
    has_operand_ = !has_weights_ && input_handles_.size() > runs_.size();
}

void KernelWorkload::Pack(const void* weights, const void* bias) const {
    runs_[0].kernel->Pack(weights, bias);
    awaits_weights_ = false;
}

void KernelWorkload::PostAllocationConfigure() {
    if (runs_.empty()) return;
    inputs_ = std::vector<Dense>(input_handles_.begin(),
                                 has_weights_ ? input_handles_.begin() + 1 : input_handles_.end());
    outputs_ = std::vector<Dense>(output_handles_.begin(), output_handles_.end());
}

void KernelWorkload::Execute() const {
    if (awaits_weights_) PackFromTensors();
    armnn::IProfiler* profiler = armnn::ProfilerManager::GetInstance().GetProfiler();
    if (!profiler || !profiler->IsProfilingEnabled()) return RunAll();
    ARMNN_SCOPED_PROFILING_EVENT_WITH_INSTRUMENTS(armnn::Compute::CpuAcc, GetGuid(), event_,
                                                  armnn::WallClockTimer());
    RunAll();
}

void KernelWorkload::RunAll() const {
    for (Dense& input : inputs_) input.Gather();
    for (const Run& run : runs_) {
        Buffers buffers{inputs_[run.input].Data(), has_operand_ ? inputs_[1].Data() : nullptr,
                        outputs_[run.output].Data(), nullptr};
        const int threads =
            run.most_threads == 1
                ? 1
                : std::min<int>(arm_compute::Scheduler::get().num_threads(), run.most_threads);
        if (threads > 1) {
            RunShared(run, buffers, threads);
        } else {
            buffers.scratch = Scratch(run.scratch_bytes);
            run.kernel->Run(buffers, {0, 1});
        }
    }
    for (Dense& output : outputs_) output.Scatter();
}

void KernelWorkload::RunShared(const Run& run, const Buffers& buffers, int threads) const {
    const auto run_share = [&](int index) {
        Buffers own = buffers;
        own.scratch = Scratch(run.scratch_bytes);
        run.kernel->Run(own, {index, threads});
    };
    shares_.resize(threads);
    for (int index = 0; index < threads; ++index) {
        shares_[index] = [&run_share, index](const arm_compute::ThreadInfo&) { run_share(index); };
    }
    arm_compute::Scheduler::get().run_tagged_workloads(shares_, event_.c_str());
}

void KernelWorkload::PackFromTensors() const {
    std::vector<Dense> constants(input_handles_.begin() + 1, input_handles_.end());
    for (Dense& constant : constants) constant.Gather();
    Pack(constants[0].Data(), constants.size() > 1 ? constants[1].Data() : nullptr);
}

}  // namespace armnn_deploy::kernels
