// Time by operator. This object is linked only into a program that asks for it, and the hooks are
// null in any other.

#include "profile.hpp"

#include <armnn_deploy/model.hpp>
#include <chrono>

// A user's own Arm NN has neither this header nor the hook.
#if __has_include(<backendsCommon/PlainWorkloads.hpp>)
#include <armnn/backends/IWorkload.hpp>
#define HAS_LAYER_HOOK 1
#endif

namespace armnn_deploy {
namespace {

using Clock = std::chrono::steady_clock;

struct Recording {
    std::vector<OperatorTime> times;
    std::string under_way;  // one of the interpreter's own operators
    Clock::time_point start = Clock::now();

    void Close(std::string name) {
        const std::chrono::duration<double, std::milli> time = Clock::now() - start;
        if (!name.empty()) times.push_back({std::move(name), time.count()});
        start = Clock::now();
    }
};

thread_local Recording* recording = nullptr;

}  // namespace

std::vector<OperatorTime> Model::Profile() {
    Recording made;
    const std::unique_ptr<Recording, void (*)(Recording*)> ends(
        recording = &made, [](Recording*) { recording = nullptr; });
    Run();
    made.Close(made.under_way);
    return std::move(made.times);
}

void detail::OperatorStarts(const char* kind, int number) {
    if (!recording) return;
    recording->Close(recording->under_way);
    recording->under_way = kind + (":0:" + std::to_string(number));
}

#ifdef HAS_LAYER_HOOK
// Null comes before a network's first layer. Constants and copies of inputs are no operators.
extern "C" void armnn_layer_done(const armnn::IWorkload* layer) {
    if (!recording) return;
    if (recording->under_way.find(detail::kStretchKind) == 0) recording->under_way.clear();
    // The layers in a loop or a branch count towards it.
    if (!recording->under_way.empty()) return;
    std::string name =
        layer && layer->GetName().find(":0:") != std::string::npos ? layer->GetName() : "";
    constexpr std::string_view kInto = "-into-";  // as in "fused-Relu:0:4-into-Conv2D:0:3"
    if (const auto at = name.rfind(kInto); at != name.npos) name.erase(0, at + kInto.size());
    recording->Close(std::move(name));
}
#endif

}  // namespace armnn_deploy
