#include "elementwise.hpp"
#include "floating.hpp"

namespace armnn_deploy::kernels {
namespace {

struct AddF32 : OutputF32 {
    using OutputF32::OutputF32;
    static constexpr int kInputs = 2, kCost = 14;

    void operator()(const uint8_t* a, const uint8_t* b, uint8_t* out) const {
        StoreFloats(out, Clamp(vaddq_f32(LoadFloats(a), LoadFloats(b))));
    }
};

}  // namespace

std::unique_ptr<Kernel> MakeAddF32(const Layer& layer) {
    return std::make_unique<Elementwise<AddF32>>(layer);
}

}  // namespace armnn_deploy::kernels
