// A loaded model, whichever runs it: Arm NN alone, or TFLite's interpreter around it.
#pragma once

#include <armnn_deploy/tensor.hpp>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "files.hpp"

namespace armnn {
class INetwork;
class IOptimizedNetwork;
}  // namespace armnn

namespace armnn_deploy::detail {

// An input or output of a model.
struct Port {
    std::string name;
    ElementType type;
    std::vector<unsigned> shape;
    void* data;
    std::size_t bytes;
    float scale;
    std::int32_t zero_point;
};

// Is told of each network that Arm NN loads, in the order of the file.
class Observer {
public:
    virtual void Parsed(const armnn::INetwork& network) = 0;
    // `messages` say why Arm NN passed a backend over for a layer.
    virtual void Optimized(const armnn::IOptimizedNetwork& network,
                           const std::vector<std::string>& messages) = 0;

protected:
    ~Observer() = default;
};

struct Settings {
    std::vector<std::string> backends;
    unsigned threads = 0;                                // as the pool is
    std::vector<std::pair<unsigned, std::string>> pins;  // beside the model's own
    Observer* observer = nullptr;
};

struct CorruptModel : std::runtime_error {
    CorruptModel() : runtime_error("the model is truncated or corrupt") {}
};

class Network {
public:
    Network();
    virtual ~Network();

    // Reads the inputs' data. It may change where any port's data is, and an output's shape.
    virtual void Run() = 0;
    virtual void Reset() {}

    std::vector<Port> inputs, outputs;
};

std::unique_ptr<Network> Load(Bytes file, Settings settings);

// The embedded file of this name, as `Load` takes it; empty if there is none.
Bytes DeployedModel(std::string_view name);

using Loader = std::unique_ptr<Network> (*)(Bytes file, const Settings& settings);

// The build generates this. It is null in a program without TFLite's interpreter.
Loader InterpreterLoader();

}  // namespace armnn_deploy::detail
