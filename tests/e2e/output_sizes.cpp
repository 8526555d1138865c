// Runs a model with buffers of the sizes that the parser gives, and prints each output's shape.

#include <armnn/ArmNN.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <cstdio>
#include <list>

int main(int, char** arguments) {
    const auto runtime = armnn::IRuntime::Create({});
    const auto parser = armnnTfLiteParser::ITfLiteParser::Create();
    auto optimized = armnn::Optimize(*parser->CreateNetworkFromBinaryFile(arguments[1]),
                                     {"CpuAcc", "CpuRef"}, runtime->GetDeviceSpec());
    armnn::NetworkId id = 0;
    if (runtime->LoadNetwork(id, std::move(optimized)) != armnn::Status::Success) return 1;

    std::list<std::vector<char>> buffers;
    armnn::InputTensors inputs;
    for (const std::string& name : parser->GetSubgraphInputTensorNames(0)) {
        const auto [binding, info] = parser->GetNetworkInputBindingInfo(0, name);
        inputs.push_back({binding, {info, buffers.emplace_back(info.GetNumBytes()).data()}});
    }
    armnn::OutputTensors outputs;
    for (const std::string& name : parser->GetSubgraphOutputTensorNames(0)) {
        const auto [binding, info] = parser->GetNetworkOutputBindingInfo(0, name);
        if (info.GetShape() != runtime->GetOutputTensorInfo(id, binding).GetShape()) return 2;
        outputs.push_back({binding, {info, buffers.emplace_back(info.GetNumBytes()).data()}});
        std::printf("%s", name.c_str());
        for (unsigned axis = 0; axis < info.GetNumDimensions(); ++axis) {
            std::printf(" %u", info.GetShape()[axis]);
        }
        std::puts("");
    }
    return runtime->EnqueueWorkload(id, inputs, outputs) == armnn::Status::Success ? 0 : 3;
}
