// The conversions of a tensor that belongs to no model, for ctypes.

#include <armnn_deploy/tensor.hpp>

#include "model/network.hpp"

namespace armnn_deploy {

class Model {
public:
    static Tensor View(const detail::Port& port) { return Tensor(port); }
};

extern "C" bool convert(bool into, ElementType type, void* stored, unsigned size, float scale,
                        int zero_point, float* real, unsigned count) try {
    const detail::Port port{"t", type, {size}, stored, 0, scale, zero_point};
    into ? Model::View(port).Quantize(real, count) : Model::View(port).Dequantize(real, count);
    return true;
} catch (const std::invalid_argument&) {
    return false;
}

extern "C" const char* name_of(ElementType type) { return NameOf(type); }

}  // namespace armnn_deploy
