// How the interpreter tells `Model::Profile` of its operators.
#pragma once

#include <string_view>

namespace armnn_deploy::detail {

// The custom operator that holds a stretch of layers for Arm NN.
inline constexpr std::string_view kStretchKind = "ArmNN";

[[gnu::weak]] void OperatorStarts(const char* kind, int number);

}  // namespace armnn_deploy::detail
