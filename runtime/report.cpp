#include "report.hpp"

#include <armnn/TypesUtils.hpp>
#include <armnn_deploy/placement.hpp>
#include <cstdio>
#include <sstream>

#include "failure.hpp"
#include "heap.hpp"

namespace armnn_run {
namespace {

using armnn_deploy::detail::ForEachLayer;
using armnn_deploy::detail::WriteFile;

std::string Quoted(std::string_view text) {
    std::string json = "\"";
    for (const unsigned char character : text) {
        char escaped[7] = {static_cast<char>(character)};
        if (character < ' ' || character == '"' || character == '\\') {
            std::snprintf(escaped, sizeof escaped, "\\u%04x", character);
        }
        json += escaped;
    }
    return json + '"';
}

void Append(std::string& items, const std::string& json) {
    if (!items.empty()) items += ',';
    items += json;
}

// No public getter gives a layer's backend. The graph's drawing does, in the order of the layers.
std::string TakeNextBackend(std::string_view& drawing) {
    constexpr std::string_view kLabel = "\\lBackendID : ";
    const size_t label = drawing.find(kLabel);
    if (label == drawing.npos) throw armnn::Exception("a layer has no backend");
    drawing.remove_prefix(label + kLabel.size());
    return std::string(drawing.substr(0, drawing.find('\\')));
}

// The start of a JSON object, to which more members can be added.
std::string Opening(const armnn::IConnectableLayer& layer) {
    return "\n{\"name\":" + Quoted(layer.GetName()) +
           ",\"type\":" + Quoted(armnn::GetLayerTypeAsCString(layer.GetType()));
}

std::string Describe(const armnn::IConnectableLayer& layer, const std::string& backend,
                     unsigned network) {
    const auto type_of = [](const auto& slot) {
        return Quoted(armnn::GetDataTypeName(slot.GetTensorInfo().GetDataType()));
    };
    std::string inputs, outputs;
    for (unsigned slot = 0; slot < layer.GetNumInputSlots(); ++slot) {
        Append(inputs, type_of(layer.GetInputSlot(slot)));
    }
    for (unsigned slot = 0; slot < layer.GetNumOutputSlots(); ++slot) {
        Append(outputs, type_of(layer.GetOutputSlot(slot)));
    }
    std::string json = Opening(layer);
    json.append(",\"backend\":").append(Quoted(backend));
    json.append(",\"stretch\":").append(std::to_string(network));
    return json.append(",\"inputs\":[")
        .append(inputs)
        .append("],\"outputs\":[")
        .append(outputs)
        .append("]}");
}

}  // namespace

Report::Report(std::string path) : path_(std::move(path)) {
    if (!path_.empty()) WatchHeap();
}

void Report::Parsed(const armnn::INetwork& network) {
    if (path_.empty()) return;
    ForEachLayer(network, [&](const armnn::IConnectableLayer& layer, auto) {
        Append(parsed_, Opening(layer) + "}");
    });
    Write();
}

void Report::Optimized(const armnn::IOptimizedNetwork& network,
                       const std::vector<std::string>& messages) {
    if (path_.empty()) return;
    BeginStage("describing the network");
    std::ostringstream stream;
    network.SerializeToDot(stream);
    const std::string drawing = stream.str();
    std::string_view rest = drawing;
    ForEachLayer(network, [&](const armnn::IConnectableLayer& layer, auto) {
        Append(layers_, Describe(layer, TakeNextBackend(rest), networks_));
    });
    ++networks_;
    for (const std::string& message : messages) Append(messages_, Quoted(message));
    Write();
}

void Report::Timed(const std::vector<double>& times_ms) {
    if (path_.empty()) return;
    std::string times;
    for (const double time : times_ms) Append(times, std::to_string(time));
    results_.append(",\n\"times_ms\":[").append(times).append("]");
}

void Report::Finished(double first_ms, double median_ms) {
    if (path_.empty()) return;
    results_.append(",\n\"peak_heap_bytes\":").append(std::to_string(HeapPeak()));
    results_.append(",\n\"first_ms\":").append(std::to_string(first_ms));
    results_.append(",\n\"median_ms\":").append(std::to_string(median_ms));
    Write();
}

void Report::Write() const {
    std::string json = "{\"schema_version\":1,\n\"parsed\":[";
    json.append(parsed_).append("],\n\"layers\":[").append(layers_).append("],\n\"messages\":[");
    WriteFile(path_, json.append(messages_).append("]").append(results_).append("}\n"));
}

}  // namespace armnn_run
