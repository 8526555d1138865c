#pragma once

#include <reference/RefBackend.hpp>

namespace acme {

struct Npu : armnn::RefBackend {
    static const armnn::BackendId& GetIdStatic() {
        static const armnn::BackendId id("AcmeNpu");
        return id;
    }
    const armnn::BackendId& GetId() const override { return GetIdStatic(); }
};

}  // namespace acme
