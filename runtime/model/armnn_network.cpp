#include "armnn_network.hpp"

#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <armnn_deploy/placement.hpp>

#include "layer_rules.hpp"
#include "stage.hpp"
#include "verification.hpp"

namespace armnn_deploy::detail {
namespace {

armnn::INetworkPtr Parse(const Bytes& file) {
    VerifyGraphs(file, false);
    try {
        return armnnTfLiteParser::ITfLiteParser::Create()->CreateNetworkFromBinary(file);
    } catch (const armnn::ParseException& error) {
        if (std::string_view(error.what()).find("Buffer doesn't conform") != 0) throw;
        throw CorruptModel();
    }
}

// A retrained file that never went through `check` most likely has the faults of its forerunner.
void InheritPlacement(armnn::INetwork& network, const Bytes& file) {
    for (const KnownModel& known : KnownModels()) {
        if (!known.pins.size || known.operators_crc32 != OperatorsCrc32(file)) continue;
        for (const Pin& pin : known.pins) Place(network, pin);
    }
}

ElementType TypeOf(armnn::DataType type) {
    switch (type) {
        case armnn::DataType::Float32:
            return ElementType::kFloat32;
        case armnn::DataType::Float16:
            return ElementType::kFloat16;
        case armnn::DataType::QAsymmU8:
            return ElementType::kUInt8;
        case armnn::DataType::QAsymmS8:
        case armnn::DataType::QSymmS8:
            return ElementType::kInt8;
        case armnn::DataType::QSymmS16:
            return ElementType::kInt16;
        case armnn::DataType::Signed32:
            return ElementType::kInt32;
        case armnn::DataType::Signed64:
            return ElementType::kInt64;
        case armnn::DataType::Boolean:
            return ElementType::kBool;
        default:
            return {};
    }
}

// Arm NN allocates the tensors of a constant or a split itself, and then fails to work in place.
bool CanBeWrittenInPlace(const armnn::IConnectableLayer& output) {
    const auto& source = output.GetInputSlot(0).GetConnection()->GetOwningIConnectableLayer();
    return source.GetNumOutputSlots() == 1 && source.GetType() != armnn::LayerType::Constant;
}

}  // namespace

ArmnnNetwork::ArmnnNetwork(Bytes file, const Settings& settings, Memory memory) {
    BeginStage("parsing the model");
    armnn::INetworkPtr network = Parse(file);
    if (!ApplyPlacement(*network, file)) InheritPlacement(*network, file);
    for (const auto& [op, backend] : settings.pins) Place(*network, {op, backend.c_str()});
    if (settings.observer) settings.observer->Parsed(*network);

    // Tensors of two backends are copied in any case.
    const bool in_place = memory == Memory::kBorrowed && Trailer(file).empty();
    engine_.reads_in_place = engine_.writes_in_place = in_place;
    // The parser finds ports by name, which need not be unique. Its layers are in the model's
    // order.
    std::vector<armnn::LayerBindingId> input_ids;
    std::vector<std::string> output_names;
    ForEachLayer(*network, [&](const armnn::IConnectableLayer& layer, armnn::LayerBindingId id) {
        VerifyLayer(layer);
        if (layer.GetType() == armnn::LayerType::Input) {
            input_ids.push_back(id);
            AddPort(inputs, layer.GetName(), layer.GetOutputSlot(0).GetTensorInfo());
        } else if (layer.GetType() == armnn::LayerType::Output) {
            results_.push_back({id, {}});
            output_names.emplace_back(layer.GetName());
            engine_.writes_in_place &= CanBeWrittenInPlace(layer);
        }
    });

    std::vector<std::string> messages;
    auto optimized = engine_.Optimize(*network, settings.backends, settings.threads, messages);
    network.reset();
    if (settings.observer) settings.observer->Optimized(*optimized, messages);
    ForEachLayer(*optimized, [&](const armnn::IConnectableLayer& layer, armnn::LayerBindingId id) {
        for (std::size_t port = 0; port < input_ids.size(); ++port) {
            if (layer.GetType() != armnn::LayerType::Input || id != input_ids[port]) continue;
            armnn::TensorInfo info = layer.GetOutputSlot(0).GetTensorInfo();
            info.SetConstant();  // armnn::ConstTensor insists
            fed_.push_back({id, {info, nullptr}});
            fed_ports_.push_back(port);
        }
        for (auto& [result_id, tensor] : results_) {
            if (layer.GetType() != armnn::LayerType::Output || id != result_id) continue;
            tensor = {layer.GetInputSlot(0).GetConnection()->GetTensorInfo(), nullptr};
        }
    });
    for (std::size_t port = 0; port < results_.size(); ++port) {
        AddPort(outputs, std::move(output_names[port]), results_[port].second.GetInfo());
    }
    DescribeAsStored(file, inputs, outputs);
    Bytes().swap(file);  // before the weights are packed, which takes memory
    engine_.Load(std::move(optimized));
    if (memory == Memory::kBorrowed) return;
    // Only now, so that a damaged size takes no memory.
    for (std::vector<Port>* ports : {&inputs, &outputs}) {
        for (Port& port : *ports) port.data = buffers_.emplace_back(port.bytes).data();
    }
}

void ArmnnNetwork::AddPort(std::vector<Port>& ports, std::string name,
                           const armnn::TensorInfo& info) {
    Port port{std::move(name), TypeOf(info.GetDataType()), {}, nullptr, info.GetNumBytes(), 0, 0};
    for (unsigned axis = 0; axis < info.GetNumDimensions(); ++axis) {
        port.shape.push_back(info.GetShape()[axis]);
    }
    ports.push_back(std::move(port));
}

void ArmnnNetwork::Run() {
    for (std::size_t index = 0; index < fed_.size(); ++index) {
        armnn::ConstTensor& tensor = fed_[index].second;
        const void* data = inputs[fed_ports_[index]].data;
        if (tensor.GetMemoryArea() != data) tensor = {tensor.GetInfo(), data};
    }
    for (std::size_t index = 0; index < results_.size(); ++index) {
        armnn::Tensor& tensor = results_[index].second;
        void* data = outputs[index].data;
        if (tensor.GetMemoryArea() != data) tensor = {tensor.GetInfo(), data};
    }
    engine_.Infer(fed_, results_);
}

}  // namespace armnn_deploy::detail

void armnn_deploy::VerifyModel(const std::vector<std::uint8_t>& model) {
    using namespace detail;
    VerifyChecksum(model);
    if (Trailer(model) == kForInterpreter) return VerifyGraphs(model, true);
    ForEachLayer(*Parse(model), [](const auto& layer, auto) { VerifyLayer(layer); });
}
