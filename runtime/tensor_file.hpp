// Input files: raw bytes, or NumPy's .npy.
#pragma once

#include <armnn_deploy/tensor.hpp>
#include <string>

#include "model/files.hpp"

namespace armnn_run {

using armnn_deploy::detail::Bytes;

// "float32[1,96,96,3]"
std::string Describe(const armnn_deploy::Tensor& port);

// The values of `samples` tensors in a row, or an InputError that says what does not fit.
Bytes ReadTensorFile(const std::string& path, const armnn_deploy::Tensor& port, unsigned samples);

}  // namespace armnn_run
