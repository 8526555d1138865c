// Whole files, in and out.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace armnn_deploy::detail {

using Bytes = std::vector<std::uint8_t>;

// The call or a file is at fault, not Arm NN.
struct InputError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline std::string_view AsText(const Bytes& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Bytes ReadFile(const std::string& path);

// Nobody sees half of the file.
void WriteFile(const std::string& path, std::string_view content);

void MakeFolders(const std::string& path);

}  // namespace armnn_deploy::detail
