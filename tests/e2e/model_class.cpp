// Uses all of armnn_deploy::Model, and prints what it sees: MODE MODEL.

#include <unwind.h>

#include <armnn_deploy/model.hpp>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <future>
#include <iterator>
#include <map>

using armnn_deploy::Model;
using armnn_deploy::Tensor;

namespace {

std::atomic<bool> tracing{false};

void Describe(const Tensor& tensor) {
    std::printf("%s %s %zu %zu %.9g %d", tensor.Name().c_str(), NameOf(tensor.Type()),
                tensor.Size(), tensor.Bytes(), tensor.Scale(), tensor.ZeroPoint());
    for (const unsigned length : tensor.Shape()) std::printf(" %u", length);
    std::puts("");
}

// The outputs of a few steps.
std::vector<float> Stream(Model model) {
    std::vector<float> all, values(model.Input(0).Size());
    for (unsigned step = 0; step < 8; ++step) {
        for (unsigned at = 0; at < values.size(); ++at) values[at] = (at + step) % 7 / 4.0f;
        model.Input(0).Quantize(values);
        model.Run();
        for (const float value : model.Output(0).Dequantize()) all.push_back(value);
    }
    return all;
}

template <typename Call>
void Refused(Call call) {
    try {
        call();
        std::puts("not refused");
    } catch (const std::exception& error) {
        std::puts(error.what());
    }
}

using Path = const char*;

const std::map<std::string, void (*)(Path)> kModes = {
    {"describe",
     [](Path path) {
         const Model model = Model::Load(path);
         for (std::size_t index = 0; index < model.InputCount(); ++index) {
             Describe(model.Input(model.Input(index).Name()));
         }
         for (std::size_t index = 0; index < model.OutputCount(); ++index) {
             Describe(model.Output(model.Output(index).Name()));
         }
     }},
    {"stream",
     [](Path path) {
         std::ifstream file(path, std::ios::binary);
         auto bytes = std::make_unique<std::string>(std::istreambuf_iterator(file),
                                                    std::istreambuf_iterator<char>());
         Model model = Model::FromMemory(bytes->data(), bytes->size());
         std::memset(bytes->data(), 0, bytes->size());
         model.Run();
         model.Reset();
         const std::vector<float> outputs = Stream(std::move(model));
         if (outputs != Stream(Model::Load(path))) std::exit(1);
         for (const float value : outputs) std::printf("%.9g\n", value);
     }},
    {"refuse",
     [](Path path) {
         const Model model = Model::Load(path);
         Refused([&] { model.Input(1); });
         Refused([&] { model.Output("absent"); });
         Refused([&] { model.Input(0).Data<double>(); });
         Refused([&] { model.Input(0).Quantize({1, 2}); });
         Refused([] { Model::Load("absent.tflite"); });
         Refused([] { Model::Embedded("absent"); });
         Refused([] { Model::FromMemory("TFL3", 4); });
     }},
    {"profile",
     [](Path path) {
         for (const auto& [name, milliseconds] : Model::Load(path).Profile()) {
             if (milliseconds > 0) std::puts(name.c_str());
         }
     }},
    {"threads",
     [](Path path) {
         const Model first = Model::Load(path, 2);
         const std::vector<float> alone = Stream(Model::Load(path));
         std::vector<std::future<std::vector<float>>> others;
         for (unsigned threads = 1; threads <= 4; ++threads) {
             others.push_back(std::async([=] { return Stream(Model::Load(path, threads)); }));
         }
         for (auto& other : others) std::puts(other.get() == alone ? "same" : "differs");
     }},
    {"allocations",
     [](Path path) {
         Model model = Model::Load(path, 2);
         for (const char* run : {"first", "second", "warm"}) {
             std::puts(run);
             tracing = true;
             model.Run();
             tracing = false;
         }
     }},
};

}  // namespace

// Prints the nearest callers.
[[gnu::noipa]] void* operator new(std::size_t bytes) {
    if (tracing) {
        struct Line {
            char text[128];
            int length;
        } line{};
        const auto add = [](_Unwind_Context* context, void* opaque) {
            Line& line = *static_cast<Line*>(opaque);
            const auto address = static_cast<unsigned long>(_Unwind_GetIP(context));
            line.length += std::sprintf(line.text + line.length, "%lx ", address);
            return line.length < 100 ? _URC_NO_REASON : _URC_END_OF_STACK;
        };
        _Unwind_Backtrace(add, &line);
        std::puts(line.text);
    }
    return std::malloc(bytes);
}
[[gnu::noipa]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noipa]] void operator delete(void* block, std::size_t) noexcept { std::free(block); }

int main(int, char** argv) { kModes.at(argv[1])(argv[2]); }
