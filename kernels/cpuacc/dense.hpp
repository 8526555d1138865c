// One of CpuAcc's tensors as the kernels want it: its elements, with no gaps.
#pragma once

#include <arm_compute/core/ITensor.h>

#include <aclCommon/ArmComputeTensorHandle.hpp>
#include <cstring>
#include <vector>

namespace armnn_deploy::kernels {

// They are a copy if one of ACL's kernels had the tensor padded, so every workload must be made
// before this is. The tensor's memory may move between two inferences.
class Dense {
public:
    explicit Dense(armnn::ITensorHandle* handle)
        : tensor_(&static_cast<armnn::IAclTensorHandle*>(handle)->GetTensor()) {
        const arm_compute::ITensorInfo& info = *tensor_->info();
        const arm_compute::TensorShape& shape = info.tensor_shape();
        offset_ = info.offset_first_element_in_bytes();
        run_bytes_ = info.element_size();
        while (dense_axes_ < shape.num_dimensions() &&
               (info.strides_in_bytes()[dense_axes_] == run_bytes_ || shape[dense_axes_] == 1)) {
            run_bytes_ *= shape[dense_axes_++];
        }
        if (dense_axes_ < shape.num_dimensions()) {
            copy_.resize(run_bytes_ * shape.total_size_upper(dense_axes_));
        }
    }

    uint8_t* Data() { return copy_.empty() ? tensor_->buffer() + offset_ : copy_.data(); }

    void Gather() {
        if (!copy_.empty()) Exchange(false);
    }
    void Scatter() {
        if (!copy_.empty()) Exchange(true);
    }

private:
    [[gnu::noinline]] void Exchange(bool back) {
        const arm_compute::TensorShape& shape = tensor_->info()->tensor_shape();
        const arm_compute::Strides& strides = tensor_->info()->strides_in_bytes();
        uint8_t* const first = tensor_->buffer() + offset_;
        for (size_t at = 0; at < copy_.size(); at += run_bytes_) {
            uint8_t *original = first, *copy = &copy_[at];
            for (size_t run = at / run_bytes_, axis = dense_axes_; run > 0; run /= shape[axis++]) {
                original += run % shape[axis] * strides[axis];
            }
            std::memcpy(back ? original : copy, back ? copy : original, run_bytes_);
        }
    }

    const arm_compute::ITensor* tensor_;
    size_t offset_, run_bytes_, dense_axes_ = 0;
    std::vector<uint8_t> copy_;
};

}  // namespace armnn_deploy::kernels
