#include "engine.hpp"

#include <armnn/BackendRegistry.hpp>
#include <armnn/Logging.hpp>
#include <armnn/Utils.hpp>
#include <armnn_deploy/models.hpp>

#include "stage.hpp"

namespace armnn_deploy::detail {
namespace {

// Why an inference failed is told to the log alone.
thread_local std::string last_logged_error;

struct ErrorSink final : armnn::LogSink {
    void Consume(const std::string& line) override { last_logged_error = line; }
};

armnn::IRuntimePtr StartRuntime() {
    BeginStage("starting Arm NN");
    [[maybe_unused]] static const bool once = [] {
        armnn::ConfigureLogging(false, false, armnn::LogSeverity::Error);
        armnn::SimpleLogger<armnn::LogSeverity::Error>::Get().AddSink(
            std::make_shared<ErrorSink>());
        return true;
    }();
    return armnn::IRuntime::Create({});
}

}  // namespace

std::recursive_mutex& SharedState() {
    static std::recursive_mutex mutex;
    return mutex;
}

Engine::Engine() : runtime_(StartRuntime()) {}

Engine::~Engine() {
    const std::lock_guard lock(SharedState());
    runtime_.reset();
}

armnn::IOptimizedNetworkPtr Engine::Optimize(const armnn::INetwork& network,
                                             const std::vector<std::string>& backends,
                                             unsigned threads, std::vector<std::string>& messages) {
    BeginStage("optimising the network");
    armnn::OptimizerOptionsOpaque options;
    options.SetImportEnabled(reads_in_place);
    options.SetExportEnabled(writes_in_place);
    options.AddModelOption(armnn::BackendOptions("CpuAcc", {{"NumberOfThreads", threads}}));
    try {
        auto optimized =
            armnn::Optimize(network, {backends.begin(), backends.end()}, runtime_->GetDeviceSpec(),
                            options, armnn::Optional<std::vector<std::string>&>(messages));
        if (!optimized) throw armnn::Exception("the backends cannot exchange tensors");
        return optimized;
    } catch (const armnn::Exception& error) {
        std::string text = error.what();
        for (const std::string& message : messages) {
            if (message.find(error.what()) == std::string::npos) text += "\n  " + message;
        }
        if (KnownModels().size > 0 &&
            !armnn::BackendRegistryInstance().IsBackendRegistered("CpuRef")) {
            text +=
                "\n  This program was built for other models, and has no CpuRef to fall back on. "
                "Build it again with this model as a further --model.";
        }
        throw armnn::Exception(text);
    }
}

void Engine::Load(armnn::IOptimizedNetworkPtr network) {
    BeginStage("loading the network");
    std::string error;
    const auto source = [](bool in_place) {
        return in_place ? armnn::MemorySource::Malloc : armnn::MemorySource::Undefined;
    };
    const armnn::INetworkProperties memory(false, source(reads_in_place), source(writes_in_place));
    if (runtime_->LoadNetwork(network_id_, std::move(network), error, memory) !=
        armnn::Status::Success) {
        throw armnn::Exception(error);
    }
}

void Engine::Infer(const armnn::InputTensors& inputs, const armnn::OutputTensors& outputs) {
    BeginStage("running an inference");
    if (runtime_->EnqueueWorkload(network_id_, inputs, outputs) != armnn::Status::Success) {
        throw armnn::Exception(last_logged_error);
    }
}

armnn::TensorInfo Engine::OutputInfo(armnn::LayerBindingId id) const {
    return runtime_->GetOutputTensorInfo(network_id_, id);
}

}  // namespace armnn_deploy::detail
