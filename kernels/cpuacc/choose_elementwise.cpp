// Layers that treat every element alike.
#include "cpuacc/choosers.hpp"

namespace armnn_deploy::kernels {
namespace {

bool KeepsSize(const Layer& layer) { return layer.input.Elements() == layer.output.Elements(); }

Answer ChooseCurve(Curve curve, Layer& layer) {
    layer.curve = curve;
    if (!KeepsSize(layer)) return std::nullopt;
    if (!IsFloat(layer)) return CHOICE(MakeCurveQ8, layer);
    if (curve == Curve::kElu || curve == Curve::kExp) return std::nullopt;
    return CHOICE(MakeCurveF32, layer);
}

// The batch may stand for two axes, of which then neither or both must be broadcast.
bool Broadcasts(const Layer& layer) {
    for (int Tensor::* axis :
         {&Tensor::channels, &Tensor::width, &Tensor::height, &Tensor::batch}) {
        const auto [less, more] = std::minmax(layer.input.*axis, layer.operand.*axis);
        if (more != layer.output.*axis || (less != 1 && less != more)) return false;
    }
    return true;
}

Answer ChooseArithmetic(Operation operation, const Request& request, Layer& layer) {
    layer.operation = operation;
    if (!ReadActivations(request.inputs.at(1), layer.operand) ||
        layer.operand.type != layer.input.type || !Broadcasts(layer)) {
        return std::nullopt;
    }
    if (IsFloat(layer)) return CHOICE(MakeArithmeticF32, layer);
    if (operation == Operation::kMul) return CHOICE(MakeMulQ8, layer);
    if (operation == Operation::kDiv ||
        std::max(layer.input.scale, layer.operand.scale) > kMostScaleRatio * layer.output.scale) {
        return std::nullopt;
    }
    const bool sums = operation == Operation::kAdd || operation == Operation::kSub;
    return sums ? CHOICE(MakeAddQ8, layer) : CHOICE(MakeArithmeticQ8, layer);
}

}  // namespace

Answer ChooseActivation(const Request& request, Layer& layer) {
    using armnn::ActivationFunction;
    const auto& how = request.Parameters<armnn::ActivationDescriptor>();
    if (Absorb(how, layer) && KeepsSize(layer)) {
        return KeepsEncoding(layer) ? CHOICE(MakeClamp, layer) : CHOICE(MakeConvert, layer);
    }
    layer.factor = how.m_A;
    switch (how.m_Function) {
        case ActivationFunction::Elu:
            return ChooseCurve(Curve::kElu, layer);
        case ActivationFunction::HardSwish:
            return ChooseCurve(Curve::kHardSwish, layer);
        case ActivationFunction::LeakyReLu:
            return ChooseCurve(Curve::kLeaky, layer);
        case ActivationFunction::Sigmoid:
            return ChooseCurve(Curve::kLogistic, layer);
        case ActivationFunction::TanH:
            return how.m_A == 1 && how.m_B == 1 ? ChooseCurve(Curve::kTanh, layer) : std::nullopt;
        default:
            return std::nullopt;
    }
}

Answer ChooseUnary(const Request& request, Layer& layer) {
    using armnn::UnaryOperation;
    switch (request.Parameters<armnn::ElementwiseUnaryDescriptor>().m_Operation) {
        case UnaryOperation::Abs:
            return ChooseCurve(Curve::kAbs, layer);
        case UnaryOperation::Exp:
            return ChooseCurve(Curve::kExp, layer);
        case UnaryOperation::Neg:
            return ChooseCurve(Curve::kNegate, layer);
        case UnaryOperation::Rsqrt:
            return ChooseCurve(Curve::kRsqrt, layer);
        case UnaryOperation::Sqrt:
            return ChooseCurve(Curve::kSqrt, layer);
        default:
            return std::nullopt;
    }
}

Answer ChooseBinary(const Request& request, Layer& layer) {
    using armnn::BinaryOperation;
    static constexpr std::pair<BinaryOperation, Operation> kOperations[] = {
        {BinaryOperation::Add, Operation::kAdd},
        {BinaryOperation::Sub, Operation::kSub},
        {BinaryOperation::Mul, Operation::kMul},
        {BinaryOperation::Div, Operation::kDiv},
        {BinaryOperation::SqDiff, Operation::kSquaredDifference},
        {BinaryOperation::Maximum, Operation::kMaximum},
        {BinaryOperation::Minimum, Operation::kMinimum},
    };
    const auto asked = request.Parameters<armnn::ElementwiseBinaryDescriptor>().m_Operation;
    for (const auto& [known, operation] : kOperations) {
        if (known == asked) return ChooseArithmetic(operation, request, layer);
    }
    return std::nullopt;
}

Answer ChoosePrelu(const Request& request, Layer& layer) {
    return ChooseArithmetic(Operation::kPrelu, request, layer);
}

Answer ChooseConversion(const Request& request) {
    Layer layer;
    const auto converts_as_named = [&] {
        const bool gives_floats = layer.output.type == Type::kFloat;
        if (request.type == armnn::LayerType::Quantize) return !gives_floats;
        return gives_floats && !IsFloat(layer);
    };
    if (!ReadActivations(request.inputs[0], layer.input) ||
        !ReadActivations(request.outputs[0], layer.output) || !KeepsSize(layer) ||
        !converts_as_named()) {
        return std::nullopt;
    }
    return CHOICE(MakeConvert, layer);
}

bool Absorb(const armnn::ActivationDescriptor& activation, Layer& layer) {
    if (activation.m_Function == armnn::ActivationFunction::ReLu) {
        layer.min = 0;
        return true;
    }
    if (activation.m_Function != armnn::ActivationFunction::BoundedReLu) return false;
    layer.min = activation.m_B;
    layer.max = activation.m_A;
    return layer.min <= layer.max;
}

}  // namespace armnn_deploy::kernels
