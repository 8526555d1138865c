// Keeps one copy of each constant, where Arm NN would keep the layer's, the tensor's and the
// packed.
#pragma once

#include <Layer.hpp>
#include <map>

namespace armnn_deploy::kernels {

using Workloads = std::map<armnn::Layer*, armnn::IWorkload*>;

// No tensor may be allocated yet.
void SettleConstants(const Workloads& workloads);

}  // namespace armnn_deploy::kernels
