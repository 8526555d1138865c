// The custom operator that stands for a stretch of operators which Arm NN runs. Its options are a
// plain TFLite file of that stretch.
#pragma once

#include <tensorflow/lite/c/common.h>

#include "../model/network.hpp"

namespace armnn_deploy::detail {

TfLiteRegistration* StretchRegistration();

// Has Arm NN load the stretch, if `node` is one. This throws, which no function of a kernel may.
void LoadIfStretch(TfLiteNode& node, const TfLiteRegistration& registration,
                   const Settings& settings);

}  // namespace armnn_deploy::detail
