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
    for (int i = 0; i < m_Count; ++i) {
        if (m_Ids[i] == id.Get()) {
            throw std::runtime_error(std::string(id.Get()) +
                                     " already registered as IBackend factory");
        }
    }
    m_Ids[m_Count] = id.Get();
    m_Factories[m_Count++] = factory;
}

void BackendRegistry::Print() const {
    for (int i = 0; i < m_Count; ++i) {
        delete m_Factories[i]();
        std::puts(m_Ids[i].c_str());
    }
}

}  // namespace armnn
