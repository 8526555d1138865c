// What the program can be asked to do.
#pragma once

#include <string>
#include <vector>

#include "failure.hpp"
#include "options.hpp"

namespace armnn_run {

// In alphabetical order.
std::vector<std::string> RegisteredBackends();

ExitStatus SelfTest(const Options& options);

void RunModel(const Options& options);

}  // namespace armnn_run
