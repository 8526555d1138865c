#include <armnn_deploy/backends.hpp>
#include <armnn_deploy/model.hpp>
#include <fstream>
#include <functional>
#include <iterator>
#include <numeric>

#include "network.hpp"

namespace armnn_deploy {
namespace {

const detail::Port& At(const std::vector<detail::Port>& ports, std::size_t index,
                       const char* role) {
    if (index < ports.size()) return ports[index];
    throw std::out_of_range("the model has no " + (role + std::to_string(index)));
}

}  // namespace

const std::vector<unsigned>& Tensor::Shape() const { return port_->shape; }

std::size_t Tensor::Size() const {
    return std::accumulate(Shape().begin(), Shape().end(), std::size_t{1}, std::multiplies());
}

void* Tensor::Checked(char kind, std::size_t bytes) const {
    if (kind + std::to_string(bytes) == port_->type.code) return port_->data;
    throw std::invalid_argument("tensor '" + port_->name + "' holds " + port_->type.name);
}

Model Model::Embedded(std::string_view name, unsigned threads) {
    std::vector<std::uint8_t> file = detail::DeployedModel(name);
    if (file.empty()) throw std::invalid_argument("no model " + std::string(name) + " is embedded");
    return Model(std::move(file), threads);
}

Model Model::Load(const std::string& path, unsigned threads) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path);
    return Model({std::istreambuf_iterator<char>(file), {}}, threads);
}

Model::Model(std::vector<std::uint8_t> file, unsigned threads) {
    detail::Settings settings;
    for (const armnn::BackendId& id : PreferredBackends()) settings.backends.push_back(id);
    settings.threads = threads;
    network_ = detail::Load(std::move(file), settings);
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Tensor Model::Input(std::size_t index) const {
    return Tensor(At(network_->inputs, index, "input "));
}

Tensor Model::Output(std::size_t index) const {
    return Tensor(At(network_->outputs, index, "output "));
}

void Model::Run() { network_->Run(); }

void Model::Reset() { network_->Reset(); }

}  // namespace armnn_deploy
