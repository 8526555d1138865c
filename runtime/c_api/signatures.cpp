// Signature runners: the main graph's inputs and outputs, under the names that its author chose.

#include "invocation.hpp"

using armnn_deploy::c_api::Aliases;
using armnn_deploy::c_api::Ports;
using armnn_deploy::c_api::Signature;
using Runner = TfLiteSignatureRunner;

struct TfLiteSignatureRunner {
    TfLiteInterpreter* interpreter;
    const Signature* signature;
};

namespace {

const char* NameAt(const Aliases& aliases, int32_t index) {
    for (const auto& alias : aliases) {
        if (index-- == 0) return alias.first.c_str();
    }
    return nullptr;
}

TfLiteTensor* Named(const Runner& runner, const Aliases& aliases, const Ports& ports,
                    const char* name) {
    for (const auto& [alias, number] : aliases) {
        if (name && alias == name) return ports.Numbered(number);
    }
    runner.interpreter->reporter.Fail("signature '%s' has no '%s'", runner.signature->key.c_str(),
                                      name ? name : "");
    return nullptr;
}

}  // namespace

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter* interpreter) {
    return static_cast<int32_t>(interpreter->signatures.size());
}

const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter* interpreter, int32_t index) {
    const bool exists = index >= 0 && index < TfLiteInterpreterGetSignatureCount(interpreter);
    return exists ? interpreter->signatures[index].key.c_str() : nullptr;
}

Runner* TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter* interpreter, const char* key) {
    for (const Signature& signature : interpreter->signatures) {
        if (!signature.is_of_main_graph || (key && signature.key != key)) continue;
        return new (std::nothrow) Runner{const_cast<TfLiteInterpreter*>(interpreter), &signature};
    }
    interpreter->reporter.Fail(
        "the model has no signature '%s' for its first subgraph, which is "
        "the only one that can be run",
        key ? key : "");
    return nullptr;
}

void TfLiteSignatureRunnerDelete(Runner* self) { delete self; }

size_t TfLiteSignatureRunnerGetInputCount(const Runner* self) {
    return self->signature->inputs.size();
}

size_t TfLiteSignatureRunnerGetOutputCount(const Runner* self) {
    return self->signature->outputs.size();
}

const char* TfLiteSignatureRunnerGetInputName(const Runner* self, int32_t index) {
    return NameAt(self->signature->inputs, index);
}

const char* TfLiteSignatureRunnerGetOutputName(const Runner* self, int32_t index) {
    return NameAt(self->signature->outputs, index);
}

TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(Runner* self, const char* name) {
    return Named(*self, self->signature->inputs, self->interpreter->inputs, name);
}

const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(const Runner* self, const char* name) {
    return Named(*self, self->signature->outputs, self->interpreter->outputs, name);
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(Runner* self, const char* name,
                                                    const int* shape, int32_t rank) {
    const TfLiteTensor* input = TfLiteSignatureRunnerGetInputTensor(self, name);
    return input ? self->interpreter->Resize(input, shape, rank) : kTfLiteError;
}

TfLiteStatus TfLiteSignatureRunnerAllocateTensors(Runner* self) {
    return TfLiteInterpreterAllocateTensors(self->interpreter);
}

TfLiteStatus TfLiteSignatureRunnerInvoke(Runner* self) {
    return TfLiteInterpreterInvoke(self->interpreter);
}

TfLiteStatus TfLiteSignatureRunnerCancel(Runner* self) {
    return TfLiteInterpreterCancel(self->interpreter);
}
