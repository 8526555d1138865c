// TfLiteInterpreterOptions.
#pragma once

#include <tensorflow/lite/c/c_api_experimental.h>

#include "reporter.hpp"

struct TfLiteInterpreterOptions {
    armnn_deploy::c_api::Reporter reporter;
    unsigned threads = 0;  // as `Model` takes them

    // The calls that ask for these return nothing, so they are refused with the interpreter.
    bool has_delegate = false, uses_nnapi = false, has_own_kernel = false;
};

namespace armnn_deploy::c_api {

inline constexpr char kNoDelegates[] =
    "delegates are not supported, because Arm NN runs the model. Leave the delegate out.";
inline constexpr char kNoKernels[] =
    "operators cannot be registered while the program runs. Name a custom operator's kernel in "
    "`own_operators` of armnn-deploy.toml.";
inline constexpr char kNoCancelling[] = "cancellation is not supported: Arm NN cannot be stopped";

}  // namespace armnn_deploy::c_api
