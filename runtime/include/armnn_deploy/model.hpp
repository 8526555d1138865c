// Runs a model as `armnn-deploy check` proved it: on its backends, with its placement and its
// state.
//
//     auto model = armnn_deploy::Model::Embedded("kws");
//     std::int8_t* features = model.Input(0).Data<std::int8_t>();
//     model.Run();
//     auto scores = model.Output(0);
//
// Every failure is a std::exception that says why.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace armnn_deploy {
namespace detail {
class Network;
struct Port;
}  // namespace detail

// An input or output. It is valid for as long as its model.
class Tensor {
public:
    // Throws unless the tensor holds values of type T. A `Run` may move them, so ask again after
    // it.
    template <typename T>
    T* Data() const {
        const char kind = std::is_same_v<std::remove_cv_t<T>, bool> ? 'b'
                          : std::is_floating_point_v<T>             ? 'f'
                          : std::is_signed_v<T>                     ? 'i'
                                                                    : 'u';
        return static_cast<T*>(Checked(kind, sizeof(T)));
    }

    const std::vector<unsigned>& Shape() const;
    std::size_t Size() const;  // in elements

private:
    friend class Model;
    explicit Tensor(const detail::Port& port) : port_(&port) {}
    void* Checked(char kind, std::size_t bytes) const;

    const detail::Port* port_;
};

class Model {
public:
    // `threads` is for the whole program, which has one pool. 0 is one for each core.
    static Model Embedded(std::string_view name, unsigned threads = 0);
    static Model Load(const std::string& path, unsigned threads = 0);

    Model(Model&&) noexcept;
    Model& operator=(Model&&) noexcept;
    ~Model();

    Tensor Input(std::size_t index) const;
    Tensor Output(std::size_t index) const;

    // State carries from one call to the next.
    void Run();
    // Returns the state to what it was before the first `Run`.
    void Reset();

private:
    Model(std::vector<std::uint8_t> file, unsigned threads);

    std::unique_ptr<detail::Network> network_;
};

}  // namespace armnn_deploy
