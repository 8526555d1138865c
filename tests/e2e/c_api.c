// Streams a file through a float model twice, with a reset between, and prints each first output.
//
//     c_api MODEL INPUTS

#include <stdio.h>
#include <tensorflow/lite/c/c_api_experimental.h>

static bool Stream(TfLiteInterpreter* interpreter, FILE* inputs) {
    // Asked for once, as programs do, although a run may move the data and change its shape.
    TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, 0);
    const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
    rewind(inputs);
    while (fread(input->data.f, input->bytes, 1, inputs)) {
        if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk) return false;
        for (int axis = 0; axis < output->dims->size; ++axis)
            printf("%d ", output->dims->data[axis]);
        printf(":");
        for (size_t at = 0; at < output->bytes / sizeof(float); ++at) {
            printf(" %.9g", output->data.f[at]);
        }
        printf("\n");
    }
    return true;
}

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    TfLiteModel* model = TfLiteModelCreateFromFile(argv[1]);
    TfLiteInterpreter* interpreter = model ? TfLiteInterpreterCreate(model, NULL) : NULL;
    TfLiteModelDelete(model);
    FILE* inputs = fopen(argv[2], "rb");
    const bool ran = interpreter && inputs && Stream(interpreter, inputs) &&
                     TfLiteInterpreterResetVariableTensors(interpreter) == kTfLiteOk &&
                     Stream(interpreter, inputs);
    TfLiteInterpreterDelete(interpreter);
    return !ran;
}
