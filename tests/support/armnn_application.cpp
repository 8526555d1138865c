// Runs a TFLite model once: the file that is named, or else the one that is embedded. With
// neither, it runs a network of one layer that is built in code.

#include <algorithm>
#include <armnn/ArmNN.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <armnn_deploy/backends.hpp>
#include <armnn_deploy/placement.hpp>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <stdexcept>

namespace {

using Bytes = std::vector<std::uint8_t>;

armnn::NetworkId Load(armnn::IRuntime& runtime, const armnn::INetwork& network) {
    const std::vector<armnn::BackendId> backends = armnn_deploy::PreferredBackends();
    auto optimized = armnn::Optimize(network, backends, runtime.GetDeviceSpec());
    armnn::NetworkId id = 0;
    std::string error;
    if (runtime.LoadNetwork(id, std::move(optimized), error) != armnn::Status::Success) {
        throw std::runtime_error(error);
    }
    return id;
}

void Infer(armnn::IRuntime& runtime, armnn::NetworkId id, const armnn::InputTensors& inputs,
           const armnn::OutputTensors& outputs) {
    if (runtime.EnqueueWorkload(id, inputs, outputs) != armnn::Status::Success) {
        throw std::runtime_error("the inference failed");
    }
}

void RunModel(armnn::IRuntime& runtime, const Bytes& model) {
    const auto parser = armnnTfLiteParser::ITfLiteParser::Create();
    const armnn::INetworkPtr network = parser->CreateNetworkFromBinary(model);
    // Keeps each operator on a backend where the build saw it give the right answer.
    armnn_deploy::ApplyPlacement(*network, model);
    const armnn::NetworkId id = Load(runtime, *network);

    std::vector<Bytes> buffers;
    armnn::InputTensors inputs;
    for (const std::string& name : parser->GetSubgraphInputTensorNames(0)) {
        auto [binding, info] = parser->GetNetworkInputBindingInfo(0, name);
        info.SetConstant();
        Bytes& data = buffers.emplace_back(info.GetNumBytes());  // zeros: your input goes here
        inputs.emplace_back(binding, armnn::ConstTensor(info, data.data()));
    }
    armnn::OutputTensors outputs;
    for (const std::string& name : parser->GetSubgraphOutputTensorNames(0)) {
        const armnn::LayerBindingId binding = parser->GetNetworkOutputBindingInfo(0, name).first;
        const armnn::TensorInfo info = runtime.GetOutputTensorInfo(id, binding);
        Bytes& data = buffers.emplace_back(info.GetNumBytes());
        outputs.emplace_back(binding, armnn::Tensor(info, data.data()));
    }
    Infer(runtime, id, inputs, outputs);

    for (const auto& [binding, tensor] : outputs) {
        const auto* bytes = static_cast<const std::uint8_t*>(tensor.GetMemoryArea());
        std::printf("output of %u bytes:", tensor.GetNumBytes());
        for (unsigned index = 0; index < std::min(tensor.GetNumBytes(), 16u); ++index) {
            std::printf(" %02x", bytes[index]);
        }
        std::puts("");
    }
}

void RunRelu(armnn::IRuntime& runtime) {
    const armnn::TensorInfo info({1, 2}, armnn::DataType::Float32, 1.0f, 0, true);
    const armnn::INetworkPtr network = armnn::INetwork::Create();
    armnn::IOutputSlot& source = network->AddInputLayer(0)->GetOutputSlot(0);
    armnn::IConnectableLayer* relu = network->AddActivationLayer({armnn::ActivationFunction::ReLu});
    source.SetTensorInfo(info);
    source.Connect(relu->GetInputSlot(0));
    relu->GetOutputSlot(0).SetTensorInfo({info.GetShape(), info.GetDataType()});
    relu->GetOutputSlot(0).Connect(network->AddOutputLayer(0)->GetInputSlot(0));

    const float input[] = {-1, 2};
    float output[2];
    Infer(runtime, Load(runtime, *network), {{0, {info, input}}}, {{0, {info, output}}});
    std::printf("relu(%g, %g) = (%g, %g)\n", input[0], input[1], output[0], output[1]);
}

Bytes ReadFile(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot open " + path);
    return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

int main(int argc, char** argv) {
    try {
        const armnn::IRuntimePtr runtime = armnn::IRuntime::Create({});
        for (const armnn::BackendId& id : armnn_deploy::PreferredBackends()) {
            std::printf("backend %s\n", id.Get().c_str());
        }

        const auto known = armnn_deploy::KnownModels();
        if (argc > 1) {
            RunModel(*runtime, ReadFile(argv[1]));
        } else if (known.size == 0) {
            RunRelu(*runtime);
        } else if (known.begin()->embedded) {
            RunModel(*runtime, armnn_deploy::EmbeddedModel(known.begin()->name));
        } else {
            throw std::runtime_error("name one of the models that this program was built for");
        }
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
        return 1;
    }
}
