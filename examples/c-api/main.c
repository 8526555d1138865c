// Prints the class that a model finds most likely. Nothing here knows of Arm NN.
//
//     top-class MODEL.tflite INPUT.bin

#include <stdio.h>
#include <tensorflow/lite/c/c_api.h>

static int Fail(const char* message) {
    fprintf(stderr, "top-class: %s\n", message);
    return 1;
}

// The file must hold exactly the tensor's bytes.
static bool Fill(TfLiteTensor* tensor, const char* path) {
    FILE* file = fopen(path, "rb");
    if (!file) return false;
    const size_t bytes = TfLiteTensorByteSize(tensor);
    const bool fits = fread(TfLiteTensorData(tensor), 1, bytes, file) == bytes && getc(file) == EOF;
    fclose(file);
    return fits;
}

static float ScoreAt(const TfLiteTensor* scores, size_t index) {
    const void* data = TfLiteTensorData(scores);
    if (TfLiteTensorType(scores) == kTfLiteFloat32) return ((const float*)data)[index];
    const int stored = TfLiteTensorType(scores) == kTfLiteInt8 ? ((const int8_t*)data)[index]
                                                               : ((const uint8_t*)data)[index];
    const TfLiteQuantizationParams steps = TfLiteTensorQuantizationParams(scores);
    return (stored - steps.zero_point) * steps.scale;
}

static int Classify(TfLiteInterpreter* interpreter, const char* input) {
    if (TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk) return Fail("no memory");
    if (!Fill(TfLiteInterpreterGetInputTensor(interpreter, 0), input)) {
        return Fail("the input file is missing, or is not the size of the model's input");
    }
    if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk) return Fail("the model did not run");

    const TfLiteTensor* scores = TfLiteInterpreterGetOutputTensor(interpreter, 0);
    const TfLiteType type = TfLiteTensorType(scores);
    if (type != kTfLiteFloat32 && type != kTfLiteInt8 && type != kTfLiteUInt8) {
        return Fail("the scores must be float32, int8 or uint8");
    }
    const size_t count =
        TfLiteTensorByteSize(scores) / (type == kTfLiteFloat32 ? sizeof(float) : 1);
    size_t best = 0;
    for (size_t index = 1; index < count; ++index) {
        if (ScoreAt(scores, index) > ScoreAt(scores, best)) best = index;
    }
    printf("class %zu, score %.3f\n", best, ScoreAt(scores, best));
    return 0;
}

int main(int argc, char** argv) {
    if (argc != 3) return Fail("give a model and an input file");
    TfLiteModel* model = TfLiteModelCreateFromFile(argv[1]);
    TfLiteInterpreter* interpreter = model ? TfLiteInterpreterCreate(model, NULL) : NULL;
    const int status = interpreter ? Classify(interpreter, argv[2]) : Fail("cannot load the model");
    TfLiteInterpreterDelete(interpreter);
    TfLiteModelDelete(model);
    return status;
}
