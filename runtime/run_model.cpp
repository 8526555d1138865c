// From a model file to output files.

#include <algorithm>
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <armnn_deploy/placement.hpp>
#include <chrono>
#include <cstdio>

#include "actions.hpp"
#include "engine.hpp"
#include "report.hpp"
#include "tensor_file.hpp"

namespace armnn_run {
namespace {

// An input or output of the model, with its values for every sample.
struct Port {
    armnn::LayerBindingId id;
    std::string name;
    armnn::TensorInfo info;
    Bytes values;
    bool used = true;

    std::uint8_t* Sample(unsigned index) { return values.data() + index * info.GetNumBytes(); }
};

struct Ports {
    std::vector<Port> inputs, outputs;
};

std::string LoneEmbeddedModel() {
    std::string names;
    unsigned count = 0;
    for (const armnn_deploy::KnownModel& known : armnn_deploy::KnownModels()) {
        if (known.embedded) names += (count++ ? ", " : "") + std::string(known.name);
    }
    if (count == 0) throw InputError("no model was named; see --help");
    if (count > 1) throw InputError("name a model file, or one of those embedded: " + names);
    return names;
}

Bytes ReadModel(const std::string& name) {
    Bytes model = armnn_deploy::EmbeddedModel(name);
    if (model.empty()) model = ReadFile(name);
    if (model.size() < 8 || AsText(model).substr(4, 4) != "TFL3") {
        throw InputError(name + " is not a TFLite model; `armnn-deploy inspect` says what it is");
    }
    return model;
}

armnn::INetworkPtr Parse(const Options& options) {
    const std::string name = options.model.empty() ? LoneEmbeddedModel() : options.model;
    const Bytes model = ReadModel(name);
    BeginStage("parsing the model");
    try {
        auto network = armnnTfLiteParser::ITfLiteParser::Create()->CreateNetworkFromBinary(model);
        armnn_deploy::ApplyPlacement(*network, model);
        for (const auto& [op, backend] : options.pins) {
            armnn_deploy::Place(*network, {op, backend.c_str()});
        }
        return network;
    } catch (const armnn::ParseException& error) {
        if (std::string_view(error.what()).find("Buffer doesn't conform") != 0) throw;
        throw InputError(name + " is truncated or corrupt");
    }
}

// The parser finds ports by name, which need not be unique. Its layers are in the model's order.
Ports FindPorts(const armnn::INetwork& network) {
    Ports ports;
    armnn_deploy::detail::ForEachLayer(network, [&](const auto& layer, armnn::LayerBindingId id) {
        if (layer.GetType() == armnn::LayerType::Input) {
            armnn::TensorInfo info = layer.GetOutputSlot(0).GetTensorInfo();
            info.SetConstant();  // armnn::ConstTensor insists
            ports.inputs.push_back({id, Printable(layer.GetName()), info, {}, false});
        } else if (layer.GetType() == armnn::LayerType::Output) {
            ports.outputs.push_back({id, Printable(layer.GetName()), {}, {}});
        }
    });
    return ports;
}

// The optimiser drops an input on which no output depends, and must then not be given it.
void MarkUsedInputs(const armnn::IOptimizedNetwork& network, Ports& ports) {
    armnn_deploy::detail::ForEachLayer(network, [&](const auto& layer, armnn::LayerBindingId id) {
        for (Port& port : ports.inputs) {
            port.used |= layer.GetType() == armnn::LayerType::Input && port.id == id;
        }
    });
}

std::pair<const char*, const char*> NumpyType(armnn::DataType type) {
    switch (type) {
        case armnn::DataType::Float32:
            return {"float32", "f4"};
        case armnn::DataType::Float16:
            return {"float16", "f2"};
        case armnn::DataType::QAsymmU8:
            return {"uint8", "u1"};
        case armnn::DataType::QAsymmS8:
        case armnn::DataType::QSymmS8:
            return {"int8", "i1"};
        case armnn::DataType::QSymmS16:
            return {"int16", "i2"};
        case armnn::DataType::Signed32:
            return {"int32", "i4"};
        case armnn::DataType::Signed64:
            return {"int64", "i8"};
        case armnn::DataType::Boolean:
            return {"bool", "b1"};
        default:
            return {armnn::GetDataTypeName(type), ""};
    }
}

TensorSpec SpecOf(const Port& port) {
    const auto [type, type_code] = NumpyType(port.info.GetDataType());
    TensorSpec spec{port.name, type, type_code, {}, port.info.GetNumBytes()};
    for (unsigned axis = 0; axis < port.info.GetNumDimensions(); ++axis) {
        spec.shape.push_back(port.info.GetShape()[axis]);
    }
    return spec;
}

Bytes Zeros(const Port& port, unsigned samples) {
    const std::uint64_t size = std::uint64_t{port.info.GetNumBytes()} * samples;
    if (size > Bytes().max_size()) throw std::bad_alloc();
    return Bytes(size);
}

void Fill(Ports& ports, const Engine& engine, const Options& options) {
    BeginStage("reading the inputs");
    if (options.inputs.size() > ports.inputs.size()) {
        throw InputError(std::to_string(options.inputs.size()) +
                         " input files were given, but the model takes " +
                         std::to_string(ports.inputs.size()));
    }
    for (size_t index = 0; index < ports.inputs.size(); ++index) {
        Port& port = ports.inputs[index];
        const TensorSpec spec = SpecOf(port);
        const bool given = index < options.inputs.size();
        port.values = given ? ReadTensorFile(options.inputs[index], spec, options.samples)
                            : Zeros(port, options.samples);
        std::printf("input %zu: %s %s, from %s\n", index, port.name.c_str(),
                    spec.Describe().c_str(), given ? options.inputs[index].c_str() : "zeros");
    }
    for (size_t index = 0; index < ports.outputs.size(); ++index) {
        Port& port = ports.outputs[index];
        port.info = engine.OutputInfo(port.id);
        port.values = Zeros(port, options.samples);
        std::printf("output %zu: %s %s\n", index, port.name.c_str(),
                    SpecOf(port).Describe().c_str());
    }
}

double TimedInference(Engine& engine, Ports& ports, unsigned sample) {
    armnn::InputTensors inputs;
    armnn::OutputTensors outputs;
    for (Port& port : ports.inputs) {
        if (port.used) inputs.push_back({port.id, {port.info, port.Sample(sample)}});
    }
    for (Port& port : ports.outputs) outputs.push_back({port.id, {port.info, port.Sample(sample)}});
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    engine.Infer(inputs, outputs);
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// The first inference also rearranges the weights, so it stands apart from the others.
void Summarise(std::vector<double> times, Report& report) {
    report.Timed(times);
    const double first = times.front();
    std::printf("first inference: %.3f ms\n", first);
    if (times.size() > 1) {
        times.erase(times.begin());
        std::sort(times.begin(), times.end());
        std::printf("%zu more: median %.3f ms, fastest %.3f ms, slowest %.3f ms\n", times.size(),
                    times[times.size() / 2], times.front(), times.back());
    }
    report.Finished(first, times[times.size() / 2]);
}

}  // namespace

void RunModel(const Options& options) {
    Report report(options.report);
    Engine engine;
    armnn::INetworkPtr network = Parse(options);
    report.Parsed(*network);
    Ports ports = FindPorts(*network);

    std::vector<std::string> messages;
    auto optimized = engine.Optimize(*network, options.backends, options.threads, messages);
    network.reset();
    report.Optimized(*optimized, messages);
    MarkUsedInputs(*optimized, ports);
    engine.Load(std::move(optimized));

    Fill(ports, engine, options);
    if (!options.output_dir.empty()) MakeFolders(options.output_dir);
    std::vector<double> times;
    for (unsigned run = 0; run < options.repeat * options.samples; ++run) {
        times.push_back(TimedInference(engine, ports, run % options.samples));
    }

    BeginStage("writing the outputs");
    for (size_t index = 0; index < ports.outputs.size() && !options.output_dir.empty(); ++index) {
        WriteFile(options.output_dir + "/" + std::to_string(index) + ".bin",
                  AsText(ports.outputs[index].values));
    }
    Summarise(std::move(times), report);
    BeginStage("unloading the network");
}

}  // namespace armnn_run
