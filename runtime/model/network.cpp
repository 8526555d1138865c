#include "network.hpp"

#include <armnn_deploy/models.hpp>
#include <atomic>

#include "armnn_network.hpp"
#include "stage.hpp"
#include "verification.hpp"

namespace armnn_deploy::detail {
namespace {

std::atomic<unsigned> networks_alive{0};

}  // namespace

Network::Network() { ++networks_alive; }
Network::~Network() { --networks_alive; }

std::unique_ptr<Network> Load(Bytes file, Settings settings) {
    BeginStage("parsing the model");
    VerifyChecksum(file);
    const std::lock_guard lock(SharedState());
    // ACL sizes a layer's workspace for the threads that there are when it is loaded.
    if (networks_alive > 0) settings.threads = 0;
    if (Trailer(file) != kForInterpreter) {
        return std::make_unique<ArmnnNetwork>(std::move(file), settings,
                                              ArmnnNetwork::Memory::kOwn);
    }
    if (const Loader load = InterpreterLoader()) return load(std::move(file), settings);
    throw std::runtime_error(
        "this model needs TFLite's interpreter, which this program lacks. Build it again with this "
        "model as a further --model (or in `models`).");
}

Bytes DeployedModel(std::string_view name) {
    // A model may also be there in a second form, for Arm NN's parser. That one comes first.
    const KnownModel* last = nullptr;
    for (const KnownModel& known : KnownModels()) {
        if (known.embedded && name == known.name) last = &known;
    }
    return last ? Bytes(last->embedded, last->embedded + last->size) : Bytes();
}

}  // namespace armnn_deploy::detail
