#include "quantized.hpp"

#include <cmath>

namespace armnn_deploy::kernels {

int QuantizeSigned(float real, const Tensor& tensor) {
    const float steps = std::round(real / tensor.scale) + static_cast<float>(SignedZero(tensor));
    return static_cast<int>(std::clamp(steps, -128.0f, 127.0f));
}

FixedPoint::FixedPoint(double factor) {
    double fraction = std::round(std::frexp(factor, &shift) * 0x1p31);
    if (fraction == 0x1p31) {
        fraction /= 2;
        ++shift;
    }
    if (fraction == 0 || shift < -31) {
        shift = -31;  // every result is zero
        return;
    }
    multiplier = static_cast<int32_t>(fraction);
    shift = std::min(shift, 30);
}

OutputQ8::OutputQ8(const Layer& layer) {
    const int zero = SignedZero(layer.output);
    const int lowest = QuantizeSigned(layer.min, layer.output);
    const int highest = QuantizeSigned(layer.max, layer.output);
    zero_point = vdupq_n_s16(static_cast<int16_t>(zero));
    min = vdupq_n_s8(static_cast<int8_t>(lowest));
    max = vdupq_n_s8(static_cast<int8_t>(highest));
    flip = vdupq_n_s8(SignFlip(layer.output));
    steps = 0;
    if (lowest < zero) steps |= kNegativeTies;
    if (lowest > -128 || highest < 127 || SignFlip(layer.output)) steps |= kClampAndFlip;
}

void OutputQ8::PackFactors(const Layer& layer, int first, Line<int32_t>* lines) {
    for (int lane = 0; lane < std::min(kTileChannels, layer.output.channels - first); ++lane) {
        const double weight_scale = WeightScale(layer, first + lane);
        const FixedPoint factor(layer.input.scale * weight_scale / layer.output.scale);
        lines[0].lane[lane] = factor.multiplier;
        lines[1].lane[lane] = factor.shift;
        if (factor.shift >= 0) steps |= kShiftLeft;
    }
}

}  // namespace armnn_deploy::kernels
