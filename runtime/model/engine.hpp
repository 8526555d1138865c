// Arm NN's steps from a network to an inference, each of which throws with its reason.
#pragma once

#include <armnn/INetwork.hpp>
#include <armnn/IRuntime.hpp>
#include <mutex>
#include <string>
#include <vector>

namespace armnn_deploy::detail {

// Held while a network is made or destroyed, which changes Arm NN's registries and ACL's pool.
std::recursive_mutex& SharedState();

class Engine {
public:
    Engine();
    ~Engine();

    // Adds to `messages` why Arm NN passed a backend over for a layer.
    armnn::IOptimizedNetworkPtr Optimize(const armnn::INetwork& network,
                                         const std::vector<std::string>& backends, unsigned threads,
                                         std::vector<std::string>& messages);
    void Load(armnn::IOptimizedNetworkPtr network);
    void Infer(const armnn::InputTensors& inputs, const armnn::OutputTensors& outputs);

    armnn::TensorInfo OutputInfo(armnn::LayerBindingId id) const;

    // Whether Arm NN works on the caller's memory, without a copy. Set these before `Optimize`.
    bool reads_in_place = false, writes_in_place = false;

private:
    // A runtime with several networks frees the working memory of one when another runs.
    armnn::IRuntimePtr runtime_;
    armnn::NetworkId network_id_ = 0;
};

}  // namespace armnn_deploy::detail
