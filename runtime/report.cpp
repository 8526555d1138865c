#include "report.hpp"

#include <malloc.h>

#include <armnn/TypesUtils.hpp>
#include <armnn_deploy/placement.hpp>
#include <climits>
#include <cstdio>
#include <sstream>

#include "failure.hpp"
#include "files.hpp"

namespace armnn_run {
namespace {

using armnn_deploy::detail::ForEachLayer;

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

class Array {
public:
    void Add(const std::string& json) { items_ += (items_.empty() ? "" : ",") + json; }
    std::string Json() const { return "[" + items_ + "]"; }

private:
    std::string items_;
};

// No public getter gives a layer's backend. The graph's drawing does, in the order of the layers.
std::string TakeNextBackend(std::string_view& drawing) {
    constexpr std::string_view kLabel = "\\lBackendID : ";
    const size_t label = drawing.find(kLabel);
    if (label == drawing.npos) throw armnn::Exception("a layer has no backend");
    drawing.remove_prefix(label + kLabel.size());
    return std::string(drawing.substr(0, drawing.find('\\')));
}

std::string Describe(const armnn::IConnectableLayer& layer, const std::string& backend) {
    const auto type_of = [](const auto& slot) {
        return Quoted(armnn::GetDataTypeName(slot.GetTensorInfo().GetDataType()));
    };
    Array inputs, outputs;
    for (unsigned slot = 0; slot < layer.GetNumInputSlots(); ++slot) {
        inputs.Add(type_of(layer.GetInputSlot(slot)));
    }
    for (unsigned slot = 0; slot < layer.GetNumOutputSlots(); ++slot) {
        outputs.Add(type_of(layer.GetOutputSlot(slot)));
    }
    return "\n{\"name\":" + Quoted(layer.GetName()) +
           ",\"type\":" + Quoted(armnn::GetLayerTypeAsCString(layer.GetType())) +
           ",\"backend\":" + Quoted(backend) + ",\"inputs\":" + inputs.Json() +
           ",\"outputs\":" + outputs.Json() + "}";
}

// A heap that never shrinks ends at its own high-water mark. Unlike the resident size, that is
// the same under an emulator as on the board.
void KeepHeapAtItsPeak() {
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

size_t HeapSize() {
#if __GLIBC_PREREQ(2, 33)
    return mallinfo2().arena;
#else
    return static_cast<unsigned>(mallinfo().arena);
#endif
}

}  // namespace

Report::Report(std::string path) : path_(std::move(path)) {
    if (!path_.empty()) KeepHeapAtItsPeak();
}

void Report::Parsed(const armnn::INetwork& network) {
    if (path_.empty()) return;
    Array layers;
    ForEachLayer(network, [&](const armnn::IConnectableLayer& layer, auto) {
        layers.Add("\n{\"name\":" + Quoted(layer.GetName()) +
                   ",\"type\":" + Quoted(armnn::GetLayerTypeAsCString(layer.GetType())) + "}");
    });
    Add("parsed", layers.Json());
}

void Report::Optimized(const armnn::IOptimizedNetwork& network,
                       const std::vector<std::string>& messages) {
    if (path_.empty()) return;
    BeginStage("describing the network");
    std::ostringstream stream;
    network.SerializeToDot(stream);
    const std::string drawing = stream.str();
    std::string_view rest = drawing;
    Array layers, said;
    ForEachLayer(network, [&](const armnn::IConnectableLayer& layer, auto) {
        layers.Add(Describe(layer, TakeNextBackend(rest)));
    });
    for (const std::string& message : messages) said.Add(Quoted(message));
    Add("layers", layers.Json());
    Add("messages", said.Json());
}

void Report::Timed(const std::vector<double>& times_ms) {
    if (path_.empty()) return;
    Array times;
    for (const double time : times_ms) times.Add(std::to_string(time));
    Add("times_ms", times.Json());
}

void Report::Finished(double first_ms, double median_ms) {
    if (path_.empty()) return;
    Add("peak_heap_bytes", std::to_string(HeapSize()));
    Add("first_ms", std::to_string(first_ms));
    Add("median_ms", std::to_string(median_ms));
}

void Report::Add(const char* key, const std::string& json) {
    members_ += ",\n" + Quoted(key) + ":" + json;
    WriteFile(path_, "{" + members_ + "}\n");
}

}  // namespace armnn_run
