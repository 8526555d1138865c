#include "cpuacc/workload.hpp"

#include <arm_compute/core/ITensor.h>
#include <arm_compute/runtime/Scheduler.h>

#include <Profiling.hpp>
#include <aclCommon/ArmComputeTensorHandle.hpp>
#include <armnn/backends/TensorHandle.hpp>
#include <client/include/IProfilingService.hpp>
#include <cstring>

namespace armnn_deploy::kernels {
namespace {

// Waking a thread takes tens of microseconds, which less work than this does not repay.
constexpr int64_t kLeastCostForAThread = 16 * 1024;

// Each thread has one scratch area for all layers, which therefore tends to be in its cache.
uint8_t* Scratch(int bytes) {
    struct alignas(kCacheLine) Block {
        uint8_t bytes[kCacheLine];
    };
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

// A tensor's elements with no gaps. They are a copy if the tensor is a part of a concatenation or
// a split, or if one of ACL's kernels had it padded.
class Dense {
public:
    // `room` holds the copy, and outlives it so that a warm run allocates nothing.
    Dense(armnn::ITensorHandle* handle, std::vector<uint8_t>& room) : copy_(room) {
        const arm_compute::ITensor& tensor =
            static_cast<armnn::IAclTensorHandle*>(handle)->GetTensor();
        const arm_compute::ITensorInfo& info = *tensor.info();
        first_ = tensor.buffer() + info.offset_first_element_in_bytes();
        shape_ = &info.tensor_shape();
        strides_ = &info.strides_in_bytes();
        run_bytes_ = info.element_size();
        const size_t rank = shape_->num_dimensions();
        while (dense_axes_ < rank &&
               ((*strides_)[dense_axes_] == run_bytes_ || (*shape_)[dense_axes_] == 1)) {
            run_bytes_ *= (*shape_)[dense_axes_++];
        }
        if (dense_axes_ < rank) copy_.resize(run_bytes_ * shape_->total_size_upper(dense_axes_));
    }

    uint8_t* Data() { return copy_.empty() ? first_ : copy_.data(); }

    const uint8_t* Gather() {
        for (size_t at = 0; at < copy_.size(); at += run_bytes_) {
            std::memcpy(&copy_[at], Original(at), run_bytes_);
        }
        return Data();
    }

    void Scatter() const {
        for (size_t at = 0; at < copy_.size(); at += run_bytes_) {
            std::memcpy(Original(at), &copy_[at], run_bytes_);
        }
    }

private:
    uint8_t* Original(size_t at) const {
        uint8_t* address = first_;
        for (size_t run = at / run_bytes_, axis = dense_axes_; run > 0; run /= (*shape_)[axis++]) {
            address += run % (*shape_)[axis] * (*strides_)[axis];
        }
        return address;
    }

    uint8_t* first_;
    const arm_compute::TensorShape* shape_;
    const arm_compute::Strides* strides_;
    size_t dense_axes_ = 0, run_bytes_;
    std::vector<uint8_t>& copy_;
};

// What CpuAcc's own workloads refuse, this one does too.
class Workload : public armnn::IWorkload {
public:
    explicit Workload(std::string name) : name_(std::move(name)) {}

    void PostAllocationConfigure() final {}
    arm::pipe::ProfilingGuid GetGuid() const final { return guid_; }
    const std::string& GetName() const final { return name_; }

    void ExecuteAsync(armnn::ExecutionData&) final { Refuse(); }
    bool SupportsTensorHandleReplacement() const final { return false; }
    void ReplaceInputTensorHandle(armnn::ITensorHandle*, unsigned) final { Refuse(); }
    void ReplaceOutputTensorHandle(armnn::ITensorHandle*, unsigned) final { Refuse(); }

private:
    static void Refuse() {
        throw armnn::UnimplementedException("a workload of CpuAcc runs only on its own tensors");
    }

    const std::string name_;
    const arm::pipe::ProfilingGuid guid_ = arm::pipe::IProfilingService::GetNextGuid();
};

class ConstantWorkload final : public Workload {
public:
    ConstantWorkload(const armnn::ConstantQueueDescriptor& constant, const std::string& name)
        : Workload(name), values_(*constant.m_LayerOutput), output_(constant.m_Outputs[0]) {}

    void Execute() const override {
        if (filled_) return;
        std::vector<uint8_t> room;
        Dense output(output_, room);
        std::memcpy(output.Data(), values_.Map(true), values_.GetTensorInfo().GetNumBytes());
        output.Scatter();
        filled_ = true;
    }

private:
    const armnn::ConstTensorHandle& values_;
    armnn::ITensorHandle* const output_;
    mutable bool filled_ = false;
};

class KernelWorkload final : public Workload {
public:
    KernelWorkload(const Choice& choice, const armnn::QueueDescriptor& tensors,
                   const std::string& name)
        : Workload(name),
          inputs_(tensors.m_Inputs),
          output_(tensors.m_Outputs[0]),
          kernel_(choice.make(choice.layer)),
          scratch_bytes_(kernel_->ScratchBytes()),
          most_threads_(std::clamp<int64_t>(kernel_->Cost() / kLeastCostForAThread, 1, 1024)),
          event_(name + "_" + (choice.name + std::strlen("Make")) + "Workload_Execute") {}

    void Execute() const override {
        ARMNN_SCOPED_PROFILING_EVENT_WITH_INSTRUMENTS(armnn::Compute::CpuAcc, GetGuid(), event_,
                                                      armnn::WallClockTimer());
        std::optional<Dense> operand;
        if (kernel_->HasWeights()) {
            if (!packed_) Pack();
        } else if (inputs_.size() > 1) {
            operand.emplace(inputs_[1], rooms_[1]);
        }
        Dense input(inputs_[0], rooms_[0]), output(output_, rooms_[2]);
        const Buffers buffers{input.Gather(), operand ? operand->Gather() : nullptr, output.Data(),
                              nullptr};

        arm_compute::IScheduler& scheduler = arm_compute::Scheduler::get();
        const int threads = std::min(static_cast<int>(scheduler.num_threads()), most_threads_);
        const auto run = [&](int index) {
            Buffers own = buffers;
            own.scratch = Scratch(scratch_bytes_);
            kernel_->Run(own, {index, threads});
        };
        if (threads == 1) {
            run(0);
        } else {
            shares_.resize(threads);
            for (int index = 0; index < threads; ++index) {
                shares_[index] = [&run, index](const arm_compute::ThreadInfo&) { run(index); };
            }
            scheduler.run_tagged_workloads(shares_, event_.c_str());
        }
        output.Scatter();
    }

private:
    // Constant layers fill their tensors only after the workloads have been made.
    void Pack() const {
        std::vector<uint8_t> rooms[2];
        std::optional<Dense> bias;
        if (inputs_.size() > 2) bias.emplace(inputs_[2], rooms[1]);
        kernel_->Pack(Dense(inputs_[1], rooms[0]).Gather(), bias ? bias->Gather() : nullptr);
        packed_ = true;
    }

    const std::vector<armnn::ITensorHandle*> inputs_;
    armnn::ITensorHandle* const output_;
    const std::unique_ptr<Kernel> kernel_;
    const int scratch_bytes_, most_threads_;
    const std::string event_;
    mutable bool packed_ = false;
    mutable std::vector<uint8_t> rooms_[3];
    mutable std::vector<arm_compute::IScheduler::Workload> shares_;
};

}  // namespace

std::unique_ptr<armnn::IWorkload> WorkloadFor(const Choice& choice,
                                              const armnn::QueueDescriptor& tensors,
                                              const std::string& name) {
    return std::make_unique<KernelWorkload>(choice, tensors, name);
}

std::unique_ptr<armnn::IWorkload> WorkloadFor(const armnn::ConstantQueueDescriptor& constant,
                                              const std::string& name) {
    return std::make_unique<ConstantWorkload>(constant, name);
}

}  // namespace armnn_deploy::kernels
