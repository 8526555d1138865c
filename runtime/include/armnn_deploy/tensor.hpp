// An input or output of an armnn_deploy::Model.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace armnn_deploy {

// The numbers are those of TfLiteType.
enum class ElementType {
    kFloat32 = 1,
    kInt32 = 2,
    kUInt8 = 3,
    kInt64 = 4,
    kBool = 6,
    kInt16 = 7,
    kComplex64 = 8,
    kInt8 = 9,
    kFloat16 = 10,
    kFloat64 = 11,
    kComplex128 = 12,
    kUInt64 = 13,
    kUInt32 = 16,
    kUInt16 = 17,
};

// As NumPy names it: "float32".
const char* NameOf(ElementType type);

namespace detail {

struct Port;

template <typename T>
constexpr ElementType TypeFor() {
    using Type = ElementType;
    if constexpr (std::is_same_v<T, bool>) {
        return Type::kBool;
    } else if constexpr (std::is_integral_v<T>) {
        constexpr Type kBySize[][2] = {{Type::kUInt8, Type::kInt8},
                                       {Type::kUInt16, Type::kInt16},
                                       {Type::kUInt32, Type::kInt32},
                                       {Type::kUInt64, Type::kInt64}};
        return kBySize[sizeof(T) == 8 ? 3 : sizeof(T) / 2][std::is_signed_v<T>];
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return sizeof(T) == 4 ? Type::kFloat32 : Type::kFloat64;
    } else {
        static_assert(
            std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>,
            "no tensor holds this type: see RawData()");
        return sizeof(T) == 8 ? Type::kComplex64 : Type::kComplex128;
    }
}

}  // namespace detail

// A view, which is cheap to copy and valid for as long as its model.
class Tensor {
public:
    const std::string& Name() const;
    ElementType Type() const;
    const std::vector<unsigned>& Shape() const;
    std::size_t Size() const;  // in elements
    std::size_t Bytes() const;

    // A value q stands for (q - ZeroPoint()) * Scale(). The scale is 0 if it stands for itself.
    float Scale() const;
    std::int32_t ZeroPoint() const;

    // Throws unless the values are of type T. `Run` may move them, so ask again after it.
    template <typename T>
    T* Data() const {
        return static_cast<T*>(Checked(detail::TypeFor<std::remove_cv_t<T>>()));
    }
    void* RawData() const;

    // Real numbers in and out, whatever the type. Integers are rounded, and held to their range.
    // These throw unless `count` is Size(), and for complex tensors.
    void Quantize(const float* values, std::size_t count) const;
    void Quantize(const std::vector<float>& values) const;
    void Dequantize(float* values, std::size_t count) const;
    std::vector<float> Dequantize() const;

private:
    friend class Model;
    explicit Tensor(const detail::Port& port) : port_(&port) {}
    void* Checked(ElementType type) const;

    const detail::Port* port_;
};

}  // namespace armnn_deploy
