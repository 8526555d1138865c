// TfLiteModel: a file that has been verified. Nothing is loaded before an interpreter is made.
#pragma once

#include <tensorflow/lite/c/c_api.h>

#include "../model/files.hpp"

struct TfLiteModel {
    // A copy, because a caller's array need not be aligned.
    armnn_deploy::detail::Bytes file;
};

namespace armnn_deploy::c_api {

// Sets what only the file tells: the tensors' numbers and quantisation, and the signatures.
void Describe(const TfLiteModel& model, TfLiteInterpreter& interpreter);

}  // namespace armnn_deploy::c_api
