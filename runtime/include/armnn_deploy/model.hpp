// Runs a model as `armnn-deploy check` proved it: on its backends, with its placement and its
// state.
//
//     auto model = armnn_deploy::Model::Embedded("kws");
//     std::int8_t* features = model.Input(0).Data<std::int8_t>();
//     model.Run();
//     std::vector<float> scores = model.Output(0).Dequantize();
//
// Every failure is a std::exception that says why. One model is for one thread at a time.
// Different models may be loaded, run and destroyed on different threads at once.
#pragma once

#include <armnn_deploy/tensor.hpp>
#include <memory>
#include <string_view>

namespace armnn_deploy {
namespace detail {
class Network;
struct Settings;
}  // namespace detail

struct OperatorTime {
    std::string name;  // its kind and its number in the file: "Conv2D:0:3"
    double milliseconds;
};

class Model {
public:
    // A program has one pool of threads, at first with one for each core. `threads` resizes it,
    // unless it is 0 or another model is loaded.
    static Model Embedded(std::string_view name, unsigned threads = 0);
    static Model Load(const std::string& path, unsigned threads = 0);
    static Model FromMemory(const void* file, std::size_t bytes, unsigned threads = 0);  // copies

    // Those of Arm NN that this program has, the preferred one first.
    static std::vector<std::string> Backends();

    Model(Model&&) noexcept;
    Model& operator=(Model&&) noexcept;
    ~Model();

    std::size_t InputCount() const;
    std::size_t OutputCount() const;
    Tensor Input(std::size_t index) const;
    Tensor Output(std::size_t index) const;
    Tensor Input(std::string_view name) const;
    Tensor Output(std::string_view name) const;

    // Inputs start as zero bytes. State carries from one call to the next.
    void Run();
    // A `Run` that tells where its time went, in the order of the work.
    std::vector<OperatorTime> Profile();
    // Returns the state to what it was before the first `Run`.
    void Reset();

    // Not for applications: armnn-run loads a model with settings of its own.
    Model(std::vector<std::uint8_t> file, const detail::Settings& settings);

private:
    std::unique_ptr<detail::Network> network_;
};

}  // namespace armnn_deploy
