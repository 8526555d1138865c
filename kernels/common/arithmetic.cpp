// Operators with two inputs, computed in real numbers.
#include "elementwise.hpp"

namespace armnn_deploy::kernels {
namespace {

using Vector = float32x4_t;

struct Add : FunctionOf<2, 4> {
    Vector operator()(Vector a, Vector b) const { return vaddq_f32(a, b); }
};
struct Sub : FunctionOf<2, 4> {
    Vector operator()(Vector a, Vector b) const { return vsubq_f32(a, b); }
};
struct Mul : FunctionOf<2, 4> {
    Vector operator()(Vector a, Vector b) const { return vmulq_f32(a, b); }
};
// Exact on armv7 too, where VFP takes the lanes in turn.
struct Div : FunctionOf<2, 48> {
    Vector operator()(Vector a, Vector b) const { return a / b; }
};
struct SquaredDifference : FunctionOf<2, 8> {
    Vector operator()(Vector a, Vector b) const { return Mul()(Sub()(a, b), Sub()(a, b)); }
};
struct Maximum : FunctionOf<2, 4> {
    Vector operator()(Vector a, Vector b) const { return vmaxq_f32(a, b); }
};
struct Minimum : FunctionOf<2, 4> {
    Vector operator()(Vector a, Vector b) const { return vminq_f32(a, b); }
};
struct Prelu : FunctionOf<2, 12> {
    Vector operator()(Vector a, Vector b) const { return ScaledBelowZero(a, b); }
};

// These have no better form in 8 bits.
template <class Read, class Write>
std::unique_ptr<Elementwise> ForAnyType(const Layer& layer) {
    switch (layer.operation) {
        case Operation::kMaximum:
            return MakeInReals<Read, Maximum, Write>(layer);
        case Operation::kMinimum:
            return MakeInReals<Read, Minimum, Write>(layer);
        case Operation::kPrelu:
            return MakeInReals<Read, Prelu, Write>(layer);
        default:
            return MakeInReals<Read, SquaredDifference, Write>(layer);
    }
}

template <class Write>
std::unique_ptr<Elementwise> ForFloats(const Layer& layer) {
    switch (layer.operation) {
        case Operation::kAdd:
            return MakeInReals<ReadF32, Add, Write>(layer);
        case Operation::kSub:
            return MakeInReals<ReadF32, Sub, Write>(layer);
        case Operation::kMul:
            return MakeInReals<ReadF32, Mul, Write>(layer);
        case Operation::kDiv:
            return MakeInReals<ReadF32, Div, Write>(layer);
        default:
            return ForAnyType<ReadF32, Write>(layer);
    }
}

}  // namespace

std::unique_ptr<Kernel> MakeArithmeticF32(const Layer& layer) {
    const bool clamps = OutputF32(layer).steps;
    return WithBroadcasting(
        layer, clamps ? ForFloats<WriteClampedF32>(layer) : ForFloats<WriteF32>(layer));
}

std::unique_ptr<Kernel> MakeArithmeticQ8(const Layer& layer) {
    return WithBroadcasting(layer, ForAnyType<ReadQ8, WriteQ8>(layer));
}

}  // namespace armnn_deploy::kernels
