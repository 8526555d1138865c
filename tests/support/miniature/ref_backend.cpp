#include "miniature.hpp"

namespace armnn {

constexpr const char* RefBackendId() { return "CpuRef"; }

const BackendId& RefBackend::GetIdStatic() {
    static const BackendId id{RefBackendId()};
    return id;
}

const BackendId& RefBackend::GetId() const { return GetIdStatic(); }

}  // namespace armnn
