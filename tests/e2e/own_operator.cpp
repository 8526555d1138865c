// An application with a custom operator of its own, and a model with state.
#include <tensorflow/lite/kernels/kernel_util.h>

#include <algorithm>
#include <armnn_deploy/model.hpp>
#include <cstdio>
#include <stdexcept>

namespace acme {

int halved = 0;

TfLiteStatus Halve(TfLiteContext* context, TfLiteNode* node) {
    const TfLiteTensor* input = tflite::GetInput(context, node, 0);
    TfLiteTensor* output = tflite::GetOutput(context, node, 0);
    for (int index = 0; index < tflite::NumElements(input); ++index, ++halved) {
        output->data.f[index] = input->data.f[index] / 2;
    }
    return kTfLiteOk;
}

TfLiteRegistration* RegisterHalf() {
    static TfLiteRegistration registration{};
    registration.invoke = Halve;
    return &registration;
}

}  // namespace acme

int main() {
    auto model = armnn_deploy::Model::Embedded("wake");
    const auto step = [&] {
        std::fill_n(model.Input(0).Data<float>(), model.Input(0).Size(), 0.5f);
        model.Run();
        std::printf("%a\n", model.Output(0).Data<float>()[0]);
    };
    step();
    step();
    model.Reset();
    step();
    try {
        model.Output(0).Data<std::int32_t>();
    } catch (const std::invalid_argument& error) {
        std::puts(error.what());
    }

    armnn_deploy::Model::Embedded("custom").Run();
    std::printf("halved %d values\n", acme::halved);
}
