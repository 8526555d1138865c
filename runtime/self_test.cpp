// A convolution with a known answer, on several threads: the least that a working backend does.

#include <armnn/Descriptors.hpp>
#include <cmath>
#include <cstdio>

#include "actions.hpp"
#include "model/engine.hpp"

namespace armnn_run {
namespace {

constexpr unsigned kDefaultThreads = 4;
constexpr unsigned kSide = 18, kKernel = 3, kChannels = 8;
constexpr unsigned kOutputSide = kSide - kKernel + 1;
// The answers are whole numbers, but a backend may reach them by way of fractions (Winograd).
constexpr float kTolerance = 0.01f;

using Values = std::vector<float>;

armnn::TensorInfo Info(unsigned count, unsigned side, bool constant = false) {
    return {{count, side, side, kChannels}, armnn::DataType::Float32, 1.0f, 0, constant};
}

// Small whole numbers. A prime period keeps rows and channels from repeating each other.
Values Pattern(const armnn::TensorInfo& info, unsigned period) {
    Values values(info.GetNumElements());
    for (unsigned index = 0; index < values.size(); ++index) {
        values[index] = static_cast<float>(index * 5 % period) - static_cast<float>(period / 2);
    }
    return values;
}

float Answer(const Values& image, const Values& weights, unsigned index) {
    const unsigned filter = index % kChannels, pixel = index / kChannels;
    const unsigned top = pixel / kOutputSide, left = pixel % kOutputSide;
    float sum = 0;
    for (unsigned row = 0; row < kKernel; ++row) {
        for (unsigned offset = 0; offset < kKernel * kChannels; ++offset) {
            sum += image[((top + row) * kSide + left) * kChannels + offset] *
                   weights[(filter * kKernel + row) * kKernel * kChannels + offset];
        }
    }
    return sum;
}

armnn::INetworkPtr Convolution(const Values& weights) {
    armnn::Convolution2dDescriptor descriptor;
    descriptor.m_StrideX = descriptor.m_StrideY = 1;
    descriptor.m_DataLayout = armnn::DataLayout::NHWC;
    const armnn::TensorInfo weights_info = Info(kChannels, kKernel, true);

    armnn::INetworkPtr network = armnn::INetwork::Create();
    armnn::IConnectableLayer* convolution = network->AddConvolution2dLayer(descriptor);
    const auto connect = [](armnn::IConnectableLayer* from, const armnn::TensorInfo& info,
                            armnn::IInputSlot& to) {
        from->GetOutputSlot(0).SetTensorInfo(info);
        from->GetOutputSlot(0).Connect(to);
    };
    connect(network->AddInputLayer(0), Info(1, kSide), convolution->GetInputSlot(0));
    connect(network->AddConstantLayer({weights_info, weights.data()}), weights_info,
            convolution->GetInputSlot(1));
    connect(convolution, Info(1, kOutputSide), network->AddOutputLayer(0)->GetInputSlot(0));
    return network;
}

void Test(const std::string& backend, unsigned threads) {
    armnn_deploy::detail::Engine engine;
    const Values image = Pattern(Info(1, kSide), 11);
    const Values weights = Pattern(Info(kChannels, kKernel), 7);
    Values result(Info(1, kOutputSide).GetNumElements(), NAN);
    std::vector<std::string> messages;
    engine.Load(engine.Optimize(*Convolution(weights), {backend}, threads, messages));
    engine.Infer({{0, {Info(1, kSide, true), image.data()}}},
                 {{0, {engine.OutputInfo(0), result.data()}}});
    BeginStage("checking the result");
    for (unsigned index = 0; index < result.size(); ++index) {
        const float answer = Answer(image, weights, index);
        if (!(std::fabs(result[index] - answer) <= kTolerance)) {
            throw armnn::Exception("value " + std::to_string(index) + " of the convolution is " +
                                   std::to_string(result[index]) + ", not " +
                                   std::to_string(answer));
        }
    }
}

}  // namespace

ExitStatus SelfTest(const Options& options) {
    ExitStatus status = kSucceeded;
    for (const std::string& backend : options.backends) {
        try {
            Test(backend, options.threads ? options.threads : kDefaultThreads);
            std::printf("%s: self-test passed\n", backend.c_str());
        } catch (...) {
            status = ExplainException();
            std::printf("%s: self-test FAILED\n", backend.c_str());
        }
    }
    return status;
}

}  // namespace armnn_run
