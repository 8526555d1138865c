#include <armnn/BackendRegistry.hpp>
#include <armnn_deploy/models.hpp>
#include <cstdio>
#include <gate.hpp>

extern "C" int Answer();
extern "C" int Alias();

int main() {
    std::printf("%d %d %d %d\n", FROM_FLAGS, kFromIncludeDirs, Answer(), Alias());
    for (const auto& id : armnn::BackendRegistryInstance().GetBackendIds()) {
        std::puts(id.Get().c_str());
    }
    if (!armnn_deploy::EmbeddedModel("open").empty()) std::puts("embedded");
}
