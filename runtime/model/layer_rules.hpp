// What Arm NN's workloads take on trust about shapes. Where a file leaves a size open, as Keras
// does with every batch, those are known only once the parser has worked them out.
#pragma once

#include <armnn/INetwork.hpp>

namespace armnn_deploy::detail {

void VerifyLayer(const armnn::IConnectableLayer& layer);

}  // namespace armnn_deploy::detail
