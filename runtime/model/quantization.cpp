// Real numbers into and out of a tensor of any type.

#include <armnn_deploy/tensor.hpp>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace armnn_deploy {
namespace {

// Not every compiler for these CPUs has a 16-bit float.
class Half {
public:
    explicit Half(double value) {
        const double size = std::fabs(value);
        const int exponent = size >= 0x1p-14 ? std::ilogb(size) : -14;
        // The leading bit adds one to the exponent's field, and so does a rounding that carries.
        const double bits =
            (exponent + 14.0) * 1024 + std::nearbyint(std::ldexp(size, 10 - exponent));
        bits_ = std::isnan(value) ? kInfinity + 512
                : size >= 65520   ? kInfinity
                                  : static_cast<int>(bits);
        bits_ |= std::signbit(value) ? kSign : 0;
    }

    explicit operator double() const {
        const int field = (bits_ & kInfinity) >> 10, fraction = bits_ & 1023;
        const double size = field == 31  ? (fraction ? NAN : INFINITY)
                            : field == 0 ? std::ldexp(fraction, -24)
                                         : std::ldexp(1024 + fraction, field - 25);
        return bits_ & kSign ? -size : size;
    }

private:
    static constexpr int kSign = 0x8000, kInfinity = 0x7c00;
    std::uint16_t bits_;
};

// Calls `use` with the tensor's values, as a pointer of their own type.
template <typename Use>
void WithValues(const Tensor& tensor, std::size_t count, Use use) {
    const auto refusal = [&](const std::string& why) {
        return std::invalid_argument("tensor '" + tensor.Name() + "' has " + why);
    };
    if (count != tensor.Size()) {
        throw refusal(std::to_string(tensor.Size()) + " values, not " + std::to_string(count));
    }
    if (tensor.Type() == ElementType::kFloat16) return use(static_cast<Half*>(tensor.RawData()));
    const auto try_each = [&](auto... like) {
        return (... || (tensor.Type() == detail::TypeFor<decltype(like)>() &&
                        (use(tensor.Data<decltype(like)>()), true)));
    };
    if (!try_each(float{}, double{}, bool{}, std::int8_t{}, std::uint8_t{}, std::int16_t{},
                  std::uint16_t{}, std::int32_t{}, std::uint32_t{}, std::int64_t{},
                  std::uint64_t{})) {
        throw refusal("no real numbers");
    }
}

template <typename T>
T Stored(float value, float scale, std::int32_t zero_point) {
    if constexpr (!std::is_integral_v<T> || std::is_same_v<T, bool>) {
        return static_cast<T>(value);
    } else {
        // As TFLite's QUANTIZE: a division of floats, with halves rounded away from zero.
        using Range = std::numeric_limits<T>;
        const double steps = std::round(scale ? value / scale : value);
        const double stored = (std::isnan(steps) ? 0 : steps) + zero_point;
        if (stored >= static_cast<double>(Range::max())) return Range::max();
        return stored <= static_cast<double>(Range::min()) ? Range::min() : static_cast<T>(stored);
    }
}

}  // namespace

void Tensor::Quantize(const float* values, std::size_t count) const {
    WithValues(*this, count, [=, scale = Scale(), zero_point = ZeroPoint()](auto* stored) {
        using T = std::remove_pointer_t<decltype(stored)>;
        for (std::size_t at = 0; at < count; ++at)
            stored[at] = Stored<T>(values[at], scale, zero_point);
    });
}

void Tensor::Dequantize(float* values, std::size_t count) const {
    const double scale = Scale() ? Scale() : 1, zero_point = ZeroPoint();
    WithValues(*this, count, [=](const auto* stored) {
        for (std::size_t at = 0; at < count; ++at) {
            values[at] = static_cast<float>((static_cast<double>(stored[at]) - zero_point) * scale);
        }
    });
}

void Tensor::Quantize(const std::vector<float>& values) const {
    Quantize(values.data(), values.size());
}

std::vector<float> Tensor::Dequantize() const {
    std::vector<float> values(Size());
    Dequantize(values.data(), values.size());
    return values;
}

}  // namespace armnn_deploy
