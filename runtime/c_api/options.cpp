#include "options.hpp"

#include <algorithm>
#include <new>

using Options = TfLiteInterpreterOptions;

Options* TfLiteInterpreterOptionsCreate() { return new (std::nothrow) Options; }

Options* TfLiteInterpreterOptionsCopy(const Options* options) {
    return new (std::nothrow) Options(*options);
}

void TfLiteInterpreterOptionsDelete(Options* options) { delete options; }

// In TFLite, -1 leaves the choice to the runtime, and 0 is one thread.
void TfLiteInterpreterOptionsSetNumThreads(Options* options, int32_t threads) {
    constexpr int32_t kMostForCpuAcc = 64;
    options->threads = threads < 0 ? 0 : std::clamp<int32_t>(threads, 1, kMostForCpuAcc);
}

void TfLiteInterpreterOptionsSetErrorReporter(Options* options,
                                              void (*callback)(void*, const char*, va_list),
                                              void* user_data) {
    options->reporter = {callback, user_data};
}

TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(Options* options, bool enable) {
    return enable ? options->reporter.Fail("%s", armnn_deploy::c_api::kNoCancelling) : kTfLiteOk;
}

void TfLiteInterpreterOptionsAddDelegate(Options* options, TfLiteOpaqueDelegate*) {
    options->has_delegate = true;
}

void TfLiteInterpreterOptionsSetUseNNAPI(Options* options, bool use) { options->uses_nnapi = use; }

void TfLiteInterpreterOptionsAddRegistrationExternal(Options* options,
                                                     TfLiteRegistrationExternal*) {
    options->has_own_kernel = true;
}

void TfLiteInterpreterOptionsAddBuiltinOp(Options* options, TfLiteBuiltinOperator,
                                          const TfLiteRegistration*, int32_t, int32_t) {
    options->has_own_kernel = true;
}

void TfLiteInterpreterOptionsAddCustomOp(Options* options, const char*, const TfLiteRegistration*,
                                         int32_t, int32_t) {
    options->has_own_kernel = true;
}

// No interpreter accepts a registration, so one keeps only what can be read back from it.
namespace {

using External = TfLiteRegistrationExternal;
using Step = TfLiteStatus (*)(TfLiteOpaqueContext*, TfLiteOpaqueNode*);

// TFLite's interpreter, which may be in this program, has its own definition of `External`.
struct Registration {
    TfLiteBuiltinOperator code;
    const char* name;
    int version;
};

const Registration* Of(const External* handle) {
    return reinterpret_cast<const Registration*>(handle);
}

}  // namespace

External* TfLiteRegistrationExternalCreate(TfLiteBuiltinOperator code, const char* name,
                                           int version) {
    return reinterpret_cast<External*>(new (std::nothrow) Registration{code, name, version});
}

void TfLiteRegistrationExternalDelete(External* handle) { delete Of(handle); }

TfLiteBuiltinOperator TfLiteRegistrationExternalGetBuiltInCode(const External* handle) {
    return Of(handle)->code;
}

const char* TfLiteRegistrationExternalGetCustomName(const External* handle) {
    return handle ? Of(handle)->name : nullptr;
}

int TfLiteRegistrationExternalGetVersion(const External* handle) {
    return handle ? Of(handle)->version : -1;
}

void TfLiteRegistrationExternalSetInit(External*,
                                       void* (*)(TfLiteOpaqueContext*, const char*, size_t)) {}
void TfLiteRegistrationExternalSetFree(External*, void (*)(TfLiteOpaqueContext*, void*)) {}
void TfLiteRegistrationExternalSetPrepare(External*, Step) {}
void TfLiteRegistrationExternalSetInvoke(External*, Step) {}
void TfLiteRegistrationExternalSetAsyncKernel(External*,
                                              TfLiteAsyncKernel* (*)(TfLiteOpaqueContext*,
                                                                     TfLiteOpaqueNode*)) {}
void TfLiteRegistrationExternalSetInplaceOperator(External*, uint64_t) {}
