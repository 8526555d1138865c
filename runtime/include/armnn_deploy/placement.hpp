// Keeps operators off the backend on which `armnn-deploy check` saw them fail:
//
//     armnn_deploy::VerifyModel(model);
//     armnn::INetworkPtr network = parser->CreateNetworkFromBinary(model);
//     armnn_deploy::ApplyPlacement(*network, model);
//     auto optimized = armnn::Optimize(*network, backends, runtime->GetDeviceSpec());
#pragma once

#include <algorithm>
#include <armnn/BackendRegistry.hpp>
#include <armnn/INetwork.hpp>
#include <armnn/IStrategy.hpp>
#include <armnn_deploy/models.hpp>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace armnn_deploy {
namespace detail {

// Calls `visit(layer, binding_id)` for each layer of an INetwork or an IOptimizedNetwork.
template <typename Network, typename Visit>
void ForEachLayer(const Network& network, Visit visit) {
    struct Strategy final : armnn::IStrategy {
        explicit Strategy(Visit& function) : visit(function) {}
        void ExecuteStrategy(const armnn::IConnectableLayer* layer, const armnn::BaseDescriptor&,
                             const std::vector<armnn::ConstTensor>&, const char*,
                             armnn::LayerBindingId id) override {
            visit(*layer, id);
        }
        Visit& visit;
    } strategy(visit);
    network.ExecuteStrategy(strategy);
}

// The parser puts ":<subgraph>:<operator>" into the name of every layer that it makes for an
// operator. Inputs, outputs and constants are named after their tensors, which can be anything.
inline bool ComesFrom(const armnn::IConnectableLayer& layer, unsigned op) {
    using armnn::LayerType;
    const LayerType type = layer.GetType();
    if (type == LayerType::Input || type == LayerType::Output || type == LayerType::Constant) {
        return false;
    }
    const std::string name = std::string(layer.GetName()) + ':';
    return name.find(":0:" + std::to_string(op) + ':') != std::string::npos;
}

inline void Hint(const armnn::IConnectableLayer& layer, const char* backend) {
    // Arm NN shows a network's layers only as const, though the caller owns them.
    const_cast<armnn::IConnectableLayer&>(layer).BackendSelectionHint(armnn::BackendId(backend));
}

}  // namespace detail

// Pins one operator of a freshly parsed TFLite network to a backend.
inline void Place(armnn::INetwork& network, Pin pin) {
    const std::string op = "operator " + std::to_string(pin.op);
    // Arm NN would ignore the hint, and run the operator where it is known to fail.
    if (!armnn::BackendRegistryInstance().IsBackendRegistered(pin.backend)) {
        throw armnn::InvalidArgumentException(op + " must run on " + pin.backend +
                                              ", which is not in this program");
    }
    bool found = false;
    detail::ForEachLayer(network, [&](const armnn::IConnectableLayer& layer, auto) {
        if (!detail::ComesFrom(layer, pin.op)) return;
        found = true;
        detail::Hint(layer, pin.backend);
        // Weights left on another backend would be copied over at every inference.
        for (unsigned slot = 0; slot < layer.GetNumInputSlots(); ++slot) {
            const armnn::IOutputSlot* source = layer.GetInputSlot(slot).GetConnection();
            if (source && source->GetNumConnections() == 1 &&
                source->GetOwningIConnectableLayer().GetType() == armnn::LayerType::Constant) {
                detail::Hint(source->GetOwningIConnectableLayer(), pin.backend);
            }
        }
    });
    if (!found) throw armnn::InvalidArgumentException("the model has no " + op);
}

// Applies the placement that was verified for `model`, from which `network` was parsed: the one
// inside the file, or else the one that the program was built with.
// Returns false, and changes nothing, if there is neither.
inline bool ApplyPlacement(armnn::INetwork& network, const std::vector<std::uint8_t>& model) {
    std::string_view pins = detail::Trailer(model);
    if (!pins.data()) {
        const KnownModel* known = FindModel(model);
        if (!known) return false;
        for (const Pin& pin : known->pins) Place(network, pin);
    }
    while (!pins.empty()) {
        const std::string pin(pins.substr(0, pins.find(',')));
        const std::size_t equals = pin.find('=');
        // `check --against` knows by this text that a program applies placements.
        if (equals == pin.npos) throw std::runtime_error("the placement in this model is damaged");
        Place(network, {static_cast<unsigned>(std::atoi(pin.c_str())), &pin[equals + 1]});
        pins.remove_prefix(std::min(pin.size() + 1, pins.size()));
    }
    return true;
}

}  // namespace armnn_deploy
