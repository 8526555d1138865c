// Runs a kernel on CpuAcc's tensors and threads.
#pragma once

#include <armnn/backends/IWorkload.hpp>
#include <armnn/backends/WorkloadData.hpp>

#include "cpuacc/choice.hpp"

namespace armnn_deploy::kernels {

std::unique_ptr<armnn::IWorkload> WorkloadFor(const Choice& choice,
                                              const armnn::QueueDescriptor& tensors,
                                              const std::string& name);

}  // namespace armnn_deploy::kernels
