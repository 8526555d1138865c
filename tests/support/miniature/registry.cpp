#include <cstdio>
#include <stdexcept>

#include "miniature.hpp"

namespace armnn {

IBackendInternal::~IBackendInternal() = default;

BackendRegistry& BackendRegistryInstance() {
    static BackendRegistry instance;
    return instance;
}

void BackendRegistry::Register(const BackendId& id, Factory factory) {
    if (m_Factories.count(id.Get()) > 0) {
        throw std::runtime_error(std::string(id.Get()) + " already registered as IBackend factory");
    }
    m_Factories[id.Get()] = factory;
}

void BackendRegistry::Deregister(const BackendId& id) { m_Factories.erase(id.Get()); }

bool BackendRegistry::IsBackendRegistered(const BackendId& id) const {
    return m_Factories.count(id.Get()) > 0;
}

void BackendRegistry::Swap(BackendRegistry& instance, FactoryStorage& other) {
    std::swap(instance.m_Factories, other);
}

void BackendRegistry::Print() const {
    for (const auto& [id, factory] : m_Factories) {
        delete factory();
        std::puts(id.c_str());
    }
}

}  // namespace armnn
