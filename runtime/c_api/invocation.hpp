// TfLiteInterpreter: a loaded `Model`. It needs neither its TfLiteModel nor its options.
#pragma once

#include <map>

#include "options.hpp"
#include "ports.hpp"

namespace armnn_deploy::c_api {

// The numbers of tensors, by the names that a signature has for them. TFLite lists them sorted.
using Aliases = std::map<std::string, int>;

struct Signature {
    std::string key;
    bool is_of_main_graph;
    Aliases inputs, outputs;
};

}  // namespace armnn_deploy::c_api

struct TfLiteInterpreter {
    TfLiteInterpreter(const TfLiteModel& file, const TfLiteInterpreterOptions& options);

    TfLiteStatus Resize(const TfLiteTensor* input, const int* shape, int rank) const;

    const armnn_deploy::c_api::Reporter reporter;
    armnn_deploy::Model model;
    armnn_deploy::c_api::Ports inputs, outputs;
    std::vector<armnn_deploy::c_api::Signature> signatures;
};
