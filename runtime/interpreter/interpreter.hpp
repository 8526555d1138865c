// TFLite's interpreter, for the operators that Arm NN does not run well.
#pragma once

#include <cstdint>

#include "../model/network.hpp"

struct TfLiteRegistration;

namespace armnn_deploy::detail {

struct Kernel {
    std::int32_t code;
    const char* custom_name;  // null for a builtin operator
    TfLiteRegistration* (*registration)();
};

// The audit finds this in a stripped program by its mark, and reads it.
struct KernelTable {
    char mark[24];
    std::uint32_t count;
    const Kernel* kernels;
};

// The build generates it, with just the kernels that the models use.
extern const KernelTable kKernels;

std::unique_ptr<Network> LoadInterpreted(Bytes file, const Settings& settings);

}  // namespace armnn_deploy::detail
