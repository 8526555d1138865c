#include "stretch.hpp"

#include "../model/armnn_network.hpp"

namespace armnn_deploy::detail {
namespace {

void Free(TfLiteContext*, void* network) { delete static_cast<ArmnnNetwork*>(network); }

// A stretch has fixed shapes, which its outputs have in the file already.
TfLiteStatus Prepare(TfLiteContext*, TfLiteNode*) { return kTfLiteOk; }

void Lend(TfLiteContext& context, const TfLiteIntArray& tensors, std::vector<Port>& ports) {
    if (static_cast<std::size_t>(tensors.size) != ports.size()) throw CorruptModel();
    const int* number = tensors.data;
    for (Port& port : ports) {
        TfLiteTensor& tensor = context.tensors[*number++];
        if (tensor.bytes != port.bytes) {
            throw std::runtime_error("tensor '" + port.name + "' has changed its size");
        }
        // A loop makes the outputs of its body dynamic, and then leaves them to be allocated.
        if (!tensor.data.raw) TfLiteTensorRealloc(tensor.bytes, &tensor);
        port.data = tensor.data.raw;
    }
}

TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) {
    auto& network = *static_cast<ArmnnNetwork*>(node->user_data);
    try {
        Lend(*context, *node->inputs, network.inputs);
        Lend(*context, *node->outputs, network.outputs);
        network.Run();
        return kTfLiteOk;
    } catch (const std::exception& error) {
        context->ReportError(context, "%s", error.what());
        return kTfLiteError;
    }
}

}  // namespace

TfLiteRegistration* StretchRegistration() {
    static TfLiteRegistration registration = [] {
        TfLiteRegistration made{};
        made.free = Free;
        made.prepare = Prepare;
        made.invoke = Invoke;
        return made;
    }();
    return &registration;
}

void LoadIfStretch(TfLiteNode& node, const TfLiteRegistration& registration,
                   const Settings& settings) {
    if (registration.invoke != Invoke) return;
    const auto* file = static_cast<const std::uint8_t*>(node.custom_initial_data);
    node.user_data = new ArmnnNetwork(Bytes(file, file + node.custom_initial_data_size), settings,
                                      ArmnnNetwork::Memory::kBorrowed);
}

}  // namespace armnn_deploy::detail
