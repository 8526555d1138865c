#include "network.hpp"

#include <armnn_deploy/models.hpp>

#include "armnn_network.hpp"

namespace armnn_deploy::detail {

std::unique_ptr<Network> Load(Bytes file, const Settings& settings) {
    if (Trailer(file) != kForInterpreter) {
        return std::make_unique<ArmnnNetwork>(file, settings, ArmnnNetwork::Memory::kOwn);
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
