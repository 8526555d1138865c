// A plain TFLite file, which Arm NN parses and runs.
#pragma once

#include "engine.hpp"
#include "network.hpp"

namespace armnn_deploy::detail {

class ArmnnNetwork final : public Network {
public:
    enum class Memory {
        kOwn,       // the ports have buffers of their own
        kBorrowed,  // the caller sets their `data` before each run, and Arm NN works in place
    };

    ArmnnNetwork(Bytes file, const Settings& settings, Memory memory);

    void Run() override;

private:
    static void AddPort(std::vector<Port>& ports, std::string name, const armnn::TensorInfo& info);

    Engine engine_;
    armnn::InputTensors fed_;
    std::vector<std::size_t> fed_ports_;  // the optimiser drops an input that nothing depends on
    armnn::OutputTensors results_;
    std::vector<Bytes> buffers_;
};

}  // namespace armnn_deploy::detail
