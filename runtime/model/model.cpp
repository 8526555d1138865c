#include <armnn_deploy/backends.hpp>
#include <armnn_deploy/model.hpp>

#include "files.hpp"
#include "network.hpp"

namespace armnn_deploy {
namespace {

using Ports = std::vector<detail::Port>;

[[noreturn]] void Lacks(const Ports& ports, const char* role, const std::string& what) {
    std::string text = std::string("the model has no ") + role + " " + what + ". It has";
    for (const detail::Port& port : ports) text += " '" + port.name + "'";
    throw std::out_of_range(text);
}

const detail::Port& At(const Ports& ports, std::size_t index, const char* role) {
    if (index >= ports.size()) Lacks(ports, role, std::to_string(index));
    return ports[index];
}

const detail::Port& Named(const Ports& ports, std::string_view name, const char* role) {
    for (const detail::Port& port : ports) {
        if (port.name == name) return port;
    }
    Lacks(ports, role, "'" + std::string(name) + "'");
}

detail::Settings AsBuilt(unsigned threads) { return {Model::Backends(), threads, {}, nullptr}; }

}  // namespace

std::vector<std::string> Model::Backends() {
    std::vector<std::string> names;
    for (const armnn::BackendId& id : PreferredBackends()) names.push_back(id);
    return names;
}

Model Model::Embedded(std::string_view name, unsigned threads) {
    detail::Bytes file = detail::DeployedModel(name);
    if (file.empty()) {
        throw std::invalid_argument("no model named '" + std::string(name) +
                                    "' is embedded: list it in `models`, and set `embed_models`");
    }
    return Model(std::move(file), AsBuilt(threads));
}

Model Model::Load(const std::string& path, unsigned threads) {
    return Model(detail::ReadFile(path), AsBuilt(threads));
}

Model Model::FromMemory(const void* file, std::size_t bytes, unsigned threads) {
    const auto* first = static_cast<const std::uint8_t*>(file);
    return Model({first, first + bytes}, AsBuilt(threads));
}

Model::Model(detail::Bytes file, const detail::Settings& settings)
    : network_(detail::Load(std::move(file), settings)) {}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

std::size_t Model::InputCount() const { return network_->inputs.size(); }
std::size_t Model::OutputCount() const { return network_->outputs.size(); }

Tensor Model::Input(std::size_t index) const {
    return Tensor(At(network_->inputs, index, "input"));
}

Tensor Model::Output(std::size_t index) const {
    return Tensor(At(network_->outputs, index, "output"));
}

Tensor Model::Input(std::string_view name) const {
    return Tensor(Named(network_->inputs, name, "input"));
}

Tensor Model::Output(std::string_view name) const {
    return Tensor(Named(network_->outputs, name, "output"));
}

void Model::Run() { network_->Run(); }

void Model::Reset() { network_->Reset(); }

}  // namespace armnn_deploy
