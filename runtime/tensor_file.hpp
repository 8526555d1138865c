// Input files: raw bytes, or NumPy's .npy.
#pragma once

#include <string>
#include <vector>

#include "files.hpp"

namespace armnn_run {

struct TensorSpec {
    std::string name;
    const char* type;       // as NumPy names it: "float32"
    const char* type_code;  // as a .npy header does: "f4"
    std::vector<unsigned> shape;
    size_t bytes;

    // "float32[1,96,96,3]"
    std::string Describe() const;
};

// The values of `samples` tensors in a row, or an InputError that says what does not fit.
Bytes ReadTensorFile(const std::string& path, const TensorSpec& spec, unsigned samples);

}  // namespace armnn_run
