#include <armnn_deploy/tensor.hpp>
#include <functional>
#include <numeric>

#include "network.hpp"

namespace armnn_deploy {

const char* NameOf(ElementType type) {
    static constexpr char kNames[][11] = {
        "",           "float32", "int32",     "uint8",   "int64",   "string",
        "bool",       "int16",   "complex64", "int8",    "float16", "float64",
        "complex128", "uint64",  "resource",  "variant", "uint32",  "uint16"};
    const auto index = static_cast<std::size_t>(type);
    return kNames[index < std::size(kNames) ? index : 0];
}

const std::string& Tensor::Name() const { return port_->name; }
ElementType Tensor::Type() const { return port_->type; }
const std::vector<unsigned>& Tensor::Shape() const { return port_->shape; }
std::size_t Tensor::Bytes() const { return port_->bytes; }
float Tensor::Scale() const { return port_->scale; }
std::int32_t Tensor::ZeroPoint() const { return port_->zero_point; }
void* Tensor::RawData() const { return port_->data; }

std::size_t Tensor::Size() const {
    return std::accumulate(Shape().begin(), Shape().end(), std::size_t{1}, std::multiplies());
}

void* Tensor::Checked(ElementType type) const {
    if (type == Type()) return RawData();
    throw std::invalid_argument("tensor '" + Name() + "' holds " + NameOf(Type()) + ", not " +
                                NameOf(type));
}

}  // namespace armnn_deploy
