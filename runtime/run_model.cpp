// From a model file to output files.

#include <algorithm>
#include <armnn_deploy/model.hpp>
#include <armnn_deploy/models.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "actions.hpp"
#include "model/network.hpp"
#include "report.hpp"
#include "tensor_file.hpp"

namespace armnn_run {
namespace {

using armnn_deploy::Model;
using armnn_deploy::Tensor;
namespace detail = armnn_deploy::detail;
using Clock = std::chrono::steady_clock;

std::string LoneEmbeddedModel() {
    std::string names;
    unsigned count = 0;
    for (const armnn_deploy::KnownModel& known : armnn_deploy::KnownModels()) {
        if (known.embedded) names += (count++ ? ", " : "") + std::string(known.name);
    }
    if (count == 0) throw InputError("no model was named; see --help");
    if (count > 1) throw InputError("name a model file, or one of those embedded: " + names);
    return names;
}

Model Load(const Options& options, Report& report) {
    const std::string name = options.model.empty() ? LoneEmbeddedModel() : options.model;
    Bytes model = detail::DeployedModel(name);
    if (model.empty()) model = detail::ReadFile(name);
    if (model.size() < 8 || detail::AsText(model).substr(4, 4) != "TFL3") {
        throw InputError(name + " is not a TFLite model; `armnn-deploy inspect` says what it is");
    }
    try {
        return Model(std::move(model), {options.backends, options.threads, options.pins, &report});
    } catch (const detail::CorruptModel&) {
        throw InputError(name + " is truncated or corrupt");
    }
}

// For each input, its values in all samples; or none, which stands for zeros.
std::vector<Bytes> ReadInputs(const Model& model, const Options& options) {
    BeginStage("reading the inputs");
    if (options.inputs.size() > model.InputCount()) {
        throw InputError(std::to_string(options.inputs.size()) +
                         " input files were given, but the model takes " +
                         std::to_string(model.InputCount()));
    }
    std::vector<Bytes> values(model.InputCount());
    for (size_t index = 0; index < values.size(); ++index) {
        const Tensor port = model.Input(index);
        const bool given = index < options.inputs.size();
        if (given) values[index] = ReadTensorFile(options.inputs[index], port, options.samples);
        std::printf("input %zu: %s %s, from %s\n", index, Printable(port.Name()).c_str(),
                    Describe(port).c_str(), given ? options.inputs[index].c_str() : "zeros");
    }
    return values;
}

void Feed(Model& model, const std::vector<Bytes>& values, unsigned sample) {
    for (size_t index = 0; index < values.size(); ++index) {
        const Tensor port = model.Input(index);
        if (values[index].empty()) {
            std::memset(port.RawData(), 0, port.Bytes());
        } else {
            std::memcpy(port.RawData(), &values[index][sample * port.Bytes()], port.Bytes());
        }
    }
}

void Collect(const Model& model, std::vector<std::string>& values) {
    for (size_t index = 0; index < values.size(); ++index) {
        const Tensor port = model.Output(index);
        values[index].append(static_cast<const char*>(port.RawData()), port.Bytes());
    }
}

double MillisecondsSince(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double TimedInference(Model& model) {
    const Clock::time_point start = Clock::now();
    model.Run();
    return MillisecondsSince(start);
}

// getrusage would give the peak of the shell that started us, if that was higher.
void PrintStartUp(double first_result_ms) {
    std::printf("first result after %.3f ms\n", first_result_ms);
    std::FILE* status = std::fopen("/proc/self/status", "r");
    if (!status) return;
    for (char line[128]; std::fgets(line, sizeof line, status);) {
        if (std::strncmp(line, "VmHWM:", 6) != 0) continue;
        std::printf("peak resident memory: %ld KiB\n", std::strtol(line + 6, nullptr, 10));
    }
    std::fclose(status);
}

// The first inference also allocates, and ACL rearranges weights in it, so it stands apart.
void Summarise(std::vector<double> times, Report& report) {
    report.Timed(times);
    const double first = times.front();
    std::printf("first inference: %.3f ms\n", first);
    if (times.size() > 1) {
        times.erase(times.begin());
        std::sort(times.begin(), times.end());
        std::printf("%zu more: median %.3f ms, fastest %.3f ms, slowest %.3f ms\n", times.size(),
                    times[times.size() / 2], times.front(), times.back());
    }
    report.Finished(first, times[times.size() / 2]);
}

}  // namespace

void RunModel(const Options& options) {
    const Clock::time_point start = Clock::now();
    Report report(options.report);
    Model model = Load(options, report);
    if (options.load_only) return;

    const std::vector<Bytes> inputs = ReadInputs(model, options);
    if (!options.output_dir.empty()) detail::MakeFolders(options.output_dir);
    std::vector<std::string> outputs(model.OutputCount());
    std::vector<double> times;
    double first_result_ms = 0;
    for (unsigned sample = 0; sample < options.samples; ++sample) {
        Feed(model, inputs, sample);
        for (unsigned run = 0; run < options.repeat; ++run) {
            times.push_back(TimedInference(model));
            if (times.size() == 1) first_result_ms = MillisecondsSince(start);
        }
        Collect(model, outputs);
    }

    BeginStage("writing the outputs");
    for (size_t index = 0; index < outputs.size(); ++index) {
        const Tensor port = model.Output(index);
        std::printf("output %zu: %s %s\n", index, Printable(port.Name()).c_str(),
                    Describe(port).c_str());
        if (options.output_dir.empty()) continue;
        detail::WriteFile(options.output_dir + "/" + std::to_string(index) + ".bin",
                          outputs[index]);
    }
    Summarise(std::move(times), report);
    if (options.start_up) PrintStartUp(first_result_ms);
    BeginStage("unloading the network");
}

}  // namespace armnn_run
