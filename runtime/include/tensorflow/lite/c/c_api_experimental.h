// The calls of TFLite's experimental C API that armnn-deploy has. docs/c-api.md explains them.
#pragma once

#include <tensorflow/lite/c/c_api.h>
#include <tensorflow/lite/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter*);
int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter*, int32_t input);
int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter*, int32_t output);

typedef struct TfLiteSignatureRunner TfLiteSignatureRunner;

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter*);
const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter*, int32_t signature);
TfLiteSignatureRunner* TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter*,
                                                           const char* key);
void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner*);

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner*);
size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner*);
const char* TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner*, int32_t input);
const char* TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner*, int32_t output);
TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner*, const char* name);
const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner*,
                                                         const char* name);
TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner*, const char* name,
                                                    const int* shape, int32_t rank);
TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner*);
TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner*);

// What these ask for is refused. They are here so that the bindings which wrap them link.
TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner*);
TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter*, TfLiteDelegate*);
void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions*, bool use);
void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions*, TfLiteBuiltinOperator,
                                          const TfLiteRegistration*, int32_t first_version,
                                          int32_t last_version);
void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions*, const char* name,
                                         const TfLiteRegistration*, int32_t first_version,
                                         int32_t last_version);

#ifdef __cplusplus
}
#endif
