// armnn-run's --list-backends and --self-test, in only those parts of Arm NN's interface that all
// releases share. It is linked where a user's own Arm NN is too old for the runner.

#include <armnn/ArmNN.hpp>
#include <cstdio>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

// Large enough for CpuAcc to share the work among its threads.
constexpr unsigned kSide = 64, kChannels = 8;

armnn::TensorInfo Info(unsigned side) {
    return {{1, side, side, kChannels}, armnn::DataType::Float32};
}

armnn::IRuntimePtr StartRuntime() {
    return armnn::IRuntime::Create(armnn::IRuntime::CreationOptions());
}

std::set<std::string> Backends() {
    const armnn::IRuntimePtr runtime = StartRuntime();
    std::set<std::string> ids;
    for (const auto& id : runtime->GetDeviceSpec().GetSupportedBackends()) ids.insert(id.Get());
    return ids;
}

// Pooling, because the way to give a layer its weights changed between releases.
armnn::INetworkPtr MaxPooling() {
    armnn::Pooling2dDescriptor descriptor;
    descriptor.m_PoolType = armnn::PoolingAlgorithm::Max;
    descriptor.m_PoolWidth = descriptor.m_PoolHeight = 2;
    descriptor.m_StrideX = descriptor.m_StrideY = 2;
    descriptor.m_DataLayout = armnn::DataLayout::NHWC;

    armnn::INetworkPtr network = armnn::INetwork::Create();
    armnn::IOutputSlot& input = network->AddInputLayer(0)->GetOutputSlot(0);
    armnn::IConnectableLayer* pooling = network->AddPooling2dLayer(descriptor);
    input.SetTensorInfo(Info(kSide));
    input.Connect(pooling->GetInputSlot(0));
    pooling->GetOutputSlot(0).SetTensorInfo(Info(kSide / 2));
    pooling->GetOutputSlot(0).Connect(network->AddOutputLayer(0)->GetInputSlot(0));
    return network;
}

// Later releases insist that an input is marked as constant, and earlier ones have no such mark.
template <typename TensorInfo>
auto MarkConstant(TensorInfo& info, int) -> decltype(info.SetConstant(true)) {
    info.SetConstant(true);
}
void MarkConstant(armnn::TensorInfo&, ...) {}

void Test(const std::string& backend) {
    const armnn::IRuntimePtr runtime = StartRuntime();
    const armnn::INetworkPtr network = MaxPooling();
    auto optimized = armnn::Optimize(*network, {backend}, runtime->GetDeviceSpec());
    if (!optimized) throw std::runtime_error("Optimize found no backend for the network");
    armnn::NetworkId id = 0;
    std::string error;
    if (runtime->LoadNetwork(id, std::move(optimized), error) != armnn::Status::Success) {
        throw std::runtime_error(error);
    }

    armnn::TensorInfo input_info = Info(kSide);
    MarkConstant(input_info, 0);
    std::vector<float> input(input_info.GetNumElements()), output(input.size() / 4);
    for (unsigned index = 0; index < input.size(); ++index)
        input[index] = static_cast<float>(index);
    runtime->EnqueueWorkload(id, {{0, armnn::ConstTensor(input_info, input.data())}},
                             {{0, armnn::Tensor(Info(kSide / 2), output.data())}});

    // The input rises, so each window's largest value is its last.
    for (unsigned index = 0; index < output.size(); ++index) {
        const unsigned pixel = index / kChannels;
        const unsigned row = pixel / (kSide / 2) * 2 + 1, column = pixel % (kSide / 2) * 2 + 1;
        if (output[index] != input[(row * kSide + column) * kChannels + index % kChannels]) {
            throw std::runtime_error("value " + std::to_string(index) + " of the pooling is wrong");
        }
    }
}

int SelfTest(std::set<std::string> backends) {
    // With none registered, ask for the usual ones, so that Arm NN itself says what is wrong.
    if (backends.empty()) backends = {"CpuAcc", "CpuRef"};
    int status = 0;
    for (const std::string& backend : backends) {
        try {
            Test(backend);
            std::printf("%s: self-test passed\n", backend.c_str());
        } catch (const std::exception& error) {
            std::fprintf(stderr, "armnn-run: %s\n", error.what());
            std::printf("%s: self-test FAILED\n", backend.c_str());
            status = 1;
        }
    }
    return status;
}

std::set<std::string> SplitAtCommas(const std::string& text) {
    std::set<std::string> words;
    std::istringstream stream(text);
    for (std::string word; std::getline(stream, word, ',');) words.insert(word);
    return words;
}

}  // namespace

int main(int argc, char** argv) {
    // What was printed must survive a crash.
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    armnn::ConfigureLogging(false, false, armnn::LogSeverity::Error);
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 1 && words[0] == "--list-backends") {
        for (const std::string& id : Backends()) std::puts(id.c_str());
        return 0;
    }
    if (words.size() == 1 && words[0] == "--self-test") return SelfTest(Backends());
    if (words.size() == 3 && words[0] == "--self-test" && words[1] == "--backends") {
        return SelfTest(SplitAtCommas(words[2]));
    }
    std::fputs(
        "usage: armnn-run --list-backends | --self-test [--backends A,B]\n"
        "The Arm NN in this program is too old to run a model here, or has no TFLite parser.\n",
        stderr);
    return 2;
}
