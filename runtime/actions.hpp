// What the program can be asked to do.
#pragma once

#include "failure.hpp"
#include "options.hpp"

namespace armnn_run {

ExitStatus SelfTest(const Options& options);

void RunModel(const Options& options);

}  // namespace armnn_run
