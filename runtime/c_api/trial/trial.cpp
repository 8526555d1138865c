// Proves an SDK's shared library through both of its APIs: armnn-run needs more than it exports.
//
//     trial MODEL THREADS SAMPLES
//
// reads inputN.bin, and writes c/N.bin and cxx/N.bin. Each file holds every sample of one tensor.

#include <tensorflow/lite/c/c_api.h>

#include <armnn_deploy/model.hpp>
#include <cstdio>
#include <fstream>

namespace {

void Require(bool holds, const std::string& what) {
    if (!holds) throw std::runtime_error("cannot " + what);
}

void Read(std::size_t input, int sample, void* data, std::size_t bytes) {
    std::ifstream file("input" + std::to_string(input) + ".bin", std::ios::binary);
    file.seekg(static_cast<std::streamoff>(bytes) * sample);
    Require(file.read(static_cast<char*>(data), bytes).good(), "read an input");
}

void Append(const std::string& api, std::size_t output, const void* data, std::size_t bytes) {
    std::ofstream file(api + "/" + std::to_string(output) + ".bin",
                       std::ios::binary | std::ios::app);
    Require(file.write(static_cast<const char*>(data), bytes).flush().good(), "write an output");
}

void InC(const char* path, int threads, int samples) {
    TfLiteModel* model = TfLiteModelCreateFromFile(path);
    TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
    TfLiteInterpreterOptionsSetNumThreads(options, threads);
    TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, options);
    TfLiteInterpreterOptionsDelete(options);
    TfLiteModelDelete(model);
    Require(TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk, "load it in C");
    for (int sample = 0; sample < samples; ++sample) {
        for (int at = 0; TfLiteTensor* it = TfLiteInterpreterGetInputTensor(interpreter, at);
             ++at) {
            Read(at, sample, TfLiteTensorData(it), TfLiteTensorByteSize(it));
        }
        Require(TfLiteInterpreterInvoke(interpreter) == kTfLiteOk, "run it in C");
        for (int at = 0; auto* it = TfLiteInterpreterGetOutputTensor(interpreter, at); ++at) {
            Append("c", at, TfLiteTensorData(it), TfLiteTensorByteSize(it));
        }
    }
    TfLiteInterpreterDelete(interpreter);
}

void InCxx(const char* path, int threads, int samples) {
    auto model = armnn_deploy::Model::Load(path, threads);
    for (int sample = 0; sample < samples; ++sample) {
        for (std::size_t at = 0; at < model.InputCount(); ++at) {
            Read(at, sample, model.Input(at).RawData(), model.Input(at).Bytes());
        }
        model.Run();
        for (std::size_t at = 0; at < model.OutputCount(); ++at) {
            Append("cxx", at, model.Output(at).RawData(), model.Output(at).Bytes());
        }
    }
}

}  // namespace

int main(int argc, char** argv) try {
    Require(argc == 4, "do without MODEL THREADS SAMPLES");
    for (const auto run : {InC, InCxx}) run(argv[1], std::stoi(argv[2]), std::stoi(argv[3]));
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
