// Runs a fully connected layer in the ways that armnn-run does not: with [depth][unit] weights, on
// copied and then on imported memory.
#include <armnn/ArmNN.hpp>
#include <cstdio>
#include <vector>

using namespace armnn;

namespace {

constexpr unsigned kDepth = 300, kUnits = 301;

float Weight(unsigned depth, unsigned unit) {
    return static_cast<float>((depth * 3 + unit) % 7) - 4;
}

TensorInfo Floats(unsigned rows, unsigned columns, bool constant) {
    return TensorInfo({rows, columns}, DataType::Float32, 0, 0, constant);
}

NetworkId Load(IRuntime& runtime, MemorySource source) {
    std::vector<float> values;
    for (unsigned at = 0; at < kDepth * kUnits; ++at)
        values.push_back(Weight(at / kUnits, at % kUnits));
    INetworkPtr network = INetwork::Create();
    const auto link = [](auto* from, auto* to, unsigned slot, const TensorInfo& info) {
        from->GetOutputSlot(0).SetTensorInfo(info);
        from->GetOutputSlot(0).Connect(to->GetInputSlot(slot));
    };
    IConnectableLayer* dense = network->AddFullyConnectedLayer(FullyConnectedDescriptor());
    const ConstTensor weights(Floats(kDepth, kUnits, true), values);
    link(network->AddInputLayer(0), dense, 0, Floats(1, kDepth, false));
    link(network->AddConstantLayer(weights), dense, 1, weights.GetInfo());
    link(dense, network->AddOutputLayer(0), 0, Floats(1, kUnits, false));

    OptimizerOptionsOpaque options;
    options.SetImportEnabled(source == MemorySource::Malloc);
    options.SetExportEnabled(source == MemorySource::Malloc);
    NetworkId id = -1;
    std::string error;
    runtime.LoadNetwork(id, Optimize(*network, {Compute::CpuAcc}, runtime.GetDeviceSpec(), options),
                        error, INetworkProperties(false, source, source));
    return id;
}

// Each inference has buffers of its own, at another address than the last.
int WrongOutputs(IRuntime& runtime, NetworkId id) {
    constexpr unsigned kRuns = 5;
    std::vector<float> inputs(kRuns * kDepth), outputs(kRuns * kUnits);
    int wrong = 0;
    for (unsigned run = 0; run < kRuns; ++run) {
        float *in = &inputs[run * kDepth], *out = &outputs[run * kUnits];
        in[run] = 2;
        runtime.EnqueueWorkload(id, InputTensors{{0, ConstTensor(Floats(1, kDepth, true), in)}},
                                OutputTensors{{0, Tensor(Floats(1, kUnits, false), out)}});
        for (unsigned unit = 0; unit < kUnits; ++unit) wrong += out[unit] != 2 * Weight(run, unit);
    }
    return wrong;
}

}  // namespace

int main() {
    IRuntimePtr runtime = IRuntime::Create(IRuntime::CreationOptions());
    for (const MemorySource source : {MemorySource::Undefined, MemorySource::Malloc}) {
        std::printf("%d wrong\n", WrongOutputs(*runtime, Load(*runtime, source)));
    }
}
