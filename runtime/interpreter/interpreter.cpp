#include "interpreter.hpp"

#include <tensorflow/lite/core/interpreter.h>
#include <tensorflow/lite/core/interpreter_builder.h>

#include <algorithm>
#include <armnn_deploy/models.hpp>
#include <cstdio>
#include <cstring>
#include <forward_list>

#include "../model/profile.hpp"
#include "../model/stage.hpp"
#include "../model/verification.hpp"
#include "stretch.hpp"
#include "threads.hpp"

// `armnn-deploy bench` counts the instructions from one call of these to the next.
extern "C" {
[[gnu::noipa]] void armnn_deploy_starts_inference() { asm volatile("nop"); }
[[gnu::noipa]] void armnn_deploy_starts_operator() { asm volatile("nop; nop"); }
}

namespace armnn_deploy::detail {
namespace {

class Messages final : public tflite::ErrorReporter {
public:
    int Report(const char* format, va_list arguments) override {
        char line[512];
        std::vsnprintf(line, sizeof line, format, arguments);
        text_.append(text_.empty() ? "" : " ").append(line);
        return 0;
    }

    void Require(TfLiteStatus status) {
        const std::string text = std::exchange(text_, {});
        if (status != kTfLiteOk) throw std::runtime_error("TFLite: " + text);
    }

private:
    std::string text_;
};

class Resolver final : public tflite::OpResolver {
public:
    const TfLiteRegistration* FindOp(tflite::BuiltinOperator code, int version) const override {
        return Find(code, nullptr, version);
    }

    const TfLiteRegistration* FindOp(const char* name, int version) const override {
        return Find(tflite::BuiltinOperator_CUSTOM, name, version);
    }

private:
    const TfLiteRegistration* Find(std::int32_t code, const char* name, int version) const {
        TfLiteRegistration& found = found_.emplace_front(*Lookup(code, name));
        found.builtin_code = code;
        found.custom_name = name;
        found.version = version;
        return &found;
    }

    static const TfLiteRegistration* Lookup(std::int32_t code, const char* name) {
        if (name && name == kStretchKind) return StretchRegistration();
        // Through a volatile pointer, so that the table stays in the program as it is.
        const KernelTable* volatile table = &kKernels;
        for (const Kernel& kernel : Span<Kernel>{table->kernels, table->count}) {
            if (kernel.code != code) continue;
            if (!name || std::strcmp(kernel.custom_name, name) == 0) return kernel.registration();
        }
        const auto builtin = static_cast<tflite::BuiltinOperator>(code);
        throw std::runtime_error(
            std::string("this program was built for other models, and lacks TFLite's kernel for ") +
            (name ? name : tflite::EnumNameBuiltinOperator(builtin)) +
            ". Build it again with this model as a further --model (or in `models`).");
    }

    mutable std::forward_list<TfLiteRegistration> found_;
};

class OperatorMarks final : public tflite::Profiler {
    uint32_t BeginEvent(const char* kind, EventType type, int64_t number, int64_t) override {
        if (type != EventType::OPERATOR_INVOKE_EVENT) return 0;
        armnn_deploy_starts_operator();
        if (OperatorStarts) OperatorStarts(kind, static_cast<int>(number));
        return 0;
    }
    void EndEvent(uint32_t) override {}
};

class Interpreted final : public Network {
public:
    Interpreted(Bytes file, const Settings& settings) : file_(std::move(file)) {
        BeginStage("parsing the model");
        VerifyGraphs(file_, true);
        flatbuffers::Verifier verifier(file_.data(), file_.size());
        if (!tflite::VerifyModelBuffer(verifier)) throw CorruptModel();
        tflite::InterpreterBuilder builder(tflite::GetModel(file_.data()), resolver_, &messages_);
        messages_.Require(builder(&interpreter_, UseThreads(settings.threads)));
        LoadStretches(settings);
        // Only the main graph's operators: those of a loop count towards the loop.
        interpreter_->primary_subgraph().SetProfiler(&marks_, 0);

        BeginStage("loading the network");
        messages_.Require(interpreter_->AllocateTensors());
        for (const int number : interpreter_->inputs()) inputs.push_back(PortOf(number));
        for (const int number : interpreter_->outputs()) outputs.push_back(PortOf(number));
        FollowTensors();
        for (const Port& port : inputs) std::memset(port.data, 0, port.bytes);
    }

    void Run() override {
        armnn_deploy_starts_inference();
        BeginStage("running an inference");
        // The interpreter's own Invoke would flush subnormal numbers, for CpuRef too.
        messages_.Require(interpreter_->primary_subgraph().Invoke());
        armnn_deploy_starts_operator();
        FollowTensors();
    }

    void Reset() override {
        messages_.Require(interpreter_->ResetVariableTensors());
        interpreter_->primary_subgraph().resources().clear();
        interpreter_->primary_subgraph().initialization_status_map().clear();
    }

private:
    void LoadStretches(const Settings& settings) {
        for (std::size_t number = 0; number < interpreter_->subgraphs_size(); ++number) {
            tflite::Subgraph& graph = *interpreter_->subgraph(static_cast<int>(number));
            for (const int index : graph.execution_plan()) {
                // The interpreter shows its nodes only as const, though we own it.
                const auto& [node, registration] = *graph.node_and_registration(index);
                LoadIfStretch(const_cast<TfLiteNode&>(node), registration, settings);
            }
        }
    }

    Port PortOf(int number) const {
        const TfLiteTensor& tensor = *interpreter_->tensor(number);
        return {tensor.name ? tensor.name : "",
                static_cast<ElementType>(tensor.type),
                {},
                nullptr,
                0,
                tensor.params.scale,
                tensor.params.zero_point};
    }

    // Tensors move and change their shapes where some size is known only at run time.
    void FollowTensors() {
        const auto follow = [&](std::vector<Port>& ports, const std::vector<int>& numbers) {
            for (std::size_t index = 0; index < ports.size(); ++index) {
                const TfLiteTensor& tensor = *interpreter_->tensor(numbers[index]);
                ports[index].shape.assign(tensor.dims->data, tensor.dims->data + tensor.dims->size);
                ports[index].data = tensor.data.raw;
                ports[index].bytes = tensor.bytes;
            }
        };
        follow(inputs, interpreter_->inputs());
        follow(outputs, interpreter_->outputs());
    }

    const Bytes file_;
    Messages messages_;
    Resolver resolver_;
    OperatorMarks marks_;
    std::unique_ptr<tflite::Interpreter> interpreter_;
};

}  // namespace

std::unique_ptr<Network> LoadInterpreted(Bytes file, const Settings& settings) {
    if (!settings.pins.empty()) {
        throw std::invalid_argument("the placement of this model is fixed inside its file");
    }
    return std::make_unique<Interpreted>(std::move(file), settings);
}

}  // namespace armnn_deploy::detail
