// Layers that keep each value as far as they can: changes of type or encoding, and those ReLUs that
// the optimiser could not fold into a neighbour.
#include "elementwise.hpp"

namespace armnn_deploy::kernels {
namespace {

struct Same : FunctionOf<1, 0> {
    float32x4_t operator()(float32x4_t x, float32x4_t) const { return x; }
};

// Between int8 and uint8 too, with the same real numbers in both.
struct ClampQ8 {
    static constexpr int kInBytes = kBlock, kOutBytes = kBlock, kCost = 8;

    explicit ClampQ8(const Layer& layer) : flip(vdupq_n_s8(SignFlip(layer.input))), output(layer) {}

    void operator()(const uint8_t* in, const uint8_t*, uint8_t* out) const {
        StoreBytes(out, output.ClampAndFlip(LoadSigned(in, flip)));
    }

    int8x16_t flip;
    OutputQ8 output;
};

template <class Read>
std::unique_ptr<Kernel> ConvertFrom(const Layer& layer) {
    if (layer.output.type == Type::kFloat) return MakeInReals<Read, Same, WriteF32>(layer);
    if (layer.output.type == Type::kInt16) return MakeInReals<Read, Same, WriteQ16>(layer);
    return MakeInReals<Read, Same, WriteQ8>(layer);
}

}  // namespace

std::unique_ptr<Kernel> MakeConvert(const Layer& layer) {
    const Tensor &from = layer.input, &to = layer.output;
    if (from.type == Type::kFloat) return ConvertFrom<ReadF32>(layer);
    if (from.type == Type::kInt16) return ConvertFrom<ReadQ16>(layer);
    if (to.ElementBytes() == 1 && from.scale == to.scale && SignedZero(from) == SignedZero(to)) {
        return std::make_unique<Stepping<ClampQ8>>(layer);
    }
    return ConvertFrom<ReadQ8>(layer);
}

std::unique_ptr<Kernel> MakeClamp(const Layer& layer) {
    if (layer.input.type == Type::kFloat) return MakeInReals<ReadF32, Same, WriteClampedF32>(layer);
    return std::make_unique<Stepping<ClampQ8>>(layer);
}

}  // namespace armnn_deploy::kernels
