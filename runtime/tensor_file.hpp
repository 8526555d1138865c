// Input files: raw bytes, or NumPy's .npy.
#pragma once

#include <string>

#include "files.hpp"
#include "model/network.hpp"

namespace armnn_run {

// "float32[1,96,96,3]"
std::string Describe(const armnn_deploy::detail::Port& port);

// The values of `samples` tensors in a row, or an InputError that says what does not fit.
Bytes ReadTensorFile(const std::string& path, const armnn_deploy::detail::Port& port,
                     unsigned samples);

}  // namespace armnn_run
