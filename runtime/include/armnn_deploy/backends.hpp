// The backends that this program was built with:
//
//     armnn::Optimize(*network, armnn_deploy::PreferredBackends(), runtime->GetDeviceSpec());
#pragma once

#include <armnn/BackendId.hpp>
#include <vector>

namespace armnn_deploy {

// In the order of `--backends`, which is the one that the models were checked in.
std::vector<armnn::BackendId> PreferredBackends();

}  // namespace armnn_deploy
