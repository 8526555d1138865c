// Runs a kernel on CpuAcc's tensors and threads.
#pragma once

#include <armnn/backends/IWorkload.hpp>
#include <armnn/backends/WorkloadData.hpp>

#include "cpuacc/choice.hpp"

namespace armnn_deploy::kernels {

std::unique_ptr<armnn::IWorkload> WorkloadFor(const Choice& choice,
                                              const armnn::QueueDescriptor& tensors,
                                              const std::string& name);

// Fills a constant layer's tensor once. CpuAcc's own spends 700 instructions on every inference.
std::unique_ptr<armnn::IWorkload> WorkloadFor(const armnn::ConstantQueueDescriptor& constant,
                                              const std::string& name);

}  // namespace armnn_deploy::kernels
