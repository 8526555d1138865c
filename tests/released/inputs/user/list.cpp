#include <armnn/BackendRegistry.hpp>
#include <cstdio>

int main() {
    for (const auto& id : armnn::BackendRegistryInstance().GetBackendIds()) {
        std::puts(id.Get().c_str());
    }
}
