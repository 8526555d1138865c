// However a run fails, it ends with a sentence and an exit status.
#pragma once

#include <string>

#include "model/files.hpp"
#include "model/stage.hpp"

namespace armnn_run {

enum ExitStatus { kSucceeded = 0, kFailed = 1, kUnusableInput = 2, kCrashed = 3 };

using armnn_deploy::detail::BeginStage;
using armnn_deploy::detail::InputError;

// `text` with a '?' for each control character, so that a model's names cannot steer a terminal.
std::string Printable(std::string text);

// Prints the exception that is being handled.
ExitStatus ExplainException();

}  // namespace armnn_run
