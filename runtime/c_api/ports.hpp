// The inputs and outputs of a `Model`, as the structs that TFLite's programs read directly.
#pragma once

#include <tensorflow/lite/c/common.h>

#include <armnn_deploy/model.hpp>
#include <new>
#include <optional>

namespace armnn_deploy::c_api {

template <typename T>
T* Allocated(T* memory) {
    return memory ? memory : throw std::bad_alloc();
}

class Port {
public:
    Port() = default;
    Port(const Port&) = delete;
    ~Port() { TfLiteTensorFree(&tensor); }

    void Show(Tensor view);
    void BeforeRun();
    void AfterRun(bool is_output);

    TfLiteTensor tensor{};
    bool is_stored_as_scalar = false;

private:
    void Follow();
    bool IsRedirected() const { return tensor.data.data != shown_data_; }

    std::optional<Tensor> view_;
    void* shown_data_ = nullptr;
};

// They never move, so a pointer to a tensor is valid for as long as its interpreter.
struct Ports {
    explicit Ports(std::size_t size);

    // These give null, or -1, for one that is not there.
    TfLiteTensor* At(int index) const;
    TfLiteTensor* Numbered(int number) const;
    int NumberAt(int index) const { return At(index) ? numbers[index] : -1; }

    const int count;
    const std::unique_ptr<Port[]> each;
    const std::unique_ptr<int[]> numbers;  // among all the tensors of the file
};

}  // namespace armnn_deploy::c_api
