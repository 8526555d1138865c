// armnn-run: runs and times a TFLite model on Arm NN.

#include <algorithm>
#include <armnn/BackendRegistry.hpp>
#include <armnn_deploy/model.hpp>
#include <cstdio>

#include "actions.hpp"

namespace armnn_run {
namespace {

// In alphabetical order.
std::vector<std::string> RegisteredBackends() {
    std::vector<std::string> ids;
    for (const armnn::BackendId& id : armnn::BackendRegistryInstance().GetBackendIds()) {
        ids.insert(std::upper_bound(ids.begin(), ids.end(), id.Get()), id.Get());
    }
    return ids;
}

std::vector<std::string> ChooseBackends(const std::vector<std::string>& asked_for) {
    const std::vector<std::string> registered = RegisteredBackends();
    for (const std::string& id : asked_for) {
        if (std::find(registered.begin(), registered.end(), id) == registered.end()) {
            std::fprintf(stderr, "armnn-run: backend %s is not in this program\n", id.c_str());
        }
    }
    return asked_for.empty() ? armnn_deploy::Model::Backends() : asked_for;
}

ExitStatus Perform(Options options) {
    options.backends = ChooseBackends(options.backends);
    switch (options.action) {
        case Options::Action::kHelp:
            std::fputs(kUsage, stdout);
            break;
        case Options::Action::kListBackends:
            for (const std::string& id : RegisteredBackends()) std::puts(id.c_str());
            break;
        case Options::Action::kSelfTest:
            return SelfTest(options);
        case Options::Action::kRunModel:
            RunModel(options);
            break;
    }
    return kSucceeded;
}

}  // namespace
}  // namespace armnn_run

int main(int argc, char** argv) {
    using namespace armnn_run;
    // What was printed must survive a crash.
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    try {
        const ExitStatus status = Perform(ParseOptions(argc, argv));
        if (std::ferror(stdout)) throw InputError("cannot write to standard output");
        return status;
    } catch (...) {
        return ExplainException();
    }
}
