// ReLU and reshape layers that the optimiser could not fold into a neighbour.
#include "elementwise.hpp"
#include "floating.hpp"
#include "quantized.hpp"

namespace armnn_deploy::kernels {
namespace {

struct Unary {
    static constexpr int kInputs = 1, kCost = 10;
};

struct ClampF32 : Unary, OutputF32 {
    using OutputF32::OutputF32;

    void operator()(const uint8_t* in, const uint8_t*, uint8_t* out) const {
        StoreFloats(out, Clamp(LoadFloats(in)));
    }
};

struct ClampQ8 : Unary, OutputQ8 {
    using OutputQ8::OutputQ8;

    void operator()(const uint8_t* in, const uint8_t*, uint8_t* out) const {
        StoreBytes(out, ClampAndFlip(LoadSigned(in, flip)));
    }
};

struct Copy : Unary {
    explicit Copy(const Layer&) {}

    void operator()(const uint8_t* in, const uint8_t*, uint8_t* out) const {
        vst1q_u8(out, vld1q_u8(in));
    }
};

}  // namespace

std::unique_ptr<Kernel> MakeClamp(const Layer& layer) {
    if (layer.input.type == Type::kFloat) return std::make_unique<Elementwise<ClampF32>>(layer);
    return std::make_unique<Elementwise<ClampQ8>>(layer);
}

std::unique_ptr<Kernel> MakeCopy(const Layer& layer) {
    return std::make_unique<Elementwise<Copy>>(layer);
}

}  // namespace armnn_deploy::kernels
