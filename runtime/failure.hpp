// However a run fails, it ends with a sentence and an exit status.
#pragma once

#include <stdexcept>
#include <string>

#include "model/stage.hpp"

namespace armnn_run {

enum ExitStatus { kSucceeded = 0, kFailed = 1, kUnusableInput = 2, kCrashed = 3 };

// The call or a file is at fault, not Arm NN.
struct InputError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

using armnn_deploy::detail::BeginStage;

// `text` with a '?' for each control character, so that a model's names cannot steer a terminal.
std::string Printable(std::string text);

// Prints the exception that is being handled.
ExitStatus ExplainException();

}  // namespace armnn_run
