// Operators that treat every element alike.
#pragma once

#include "reals.hpp"

namespace armnn_deploy::kernels {

class Elementwise : public Kernel {
public:
    // `cost` is roughly the instructions for a block.
    Elementwise(const Layer& layer, int cost)
        : elements_(layer.output.Elements()),
          in_bytes_(layer.input.ElementBytes()),
          out_bytes_(layer.output.ElementBytes()),
          cost_(cost) {}

    int64_t Cost() const final { return elements_ / kBlock * int64_t{cost_}; }
    void Run(const Buffers& buffers, Share share) const final;
    // An operator with one input ignores `b`, which must be readable all the same.
    void RunElements(const uint8_t* a, const uint8_t* b, uint8_t* out, int count) const;

private:
    virtual void RunBlocks(const uint8_t* a, const uint8_t* b, uint8_t* out, int count) const = 0;

    const int elements_, in_bytes_, out_bytes_, cost_;
};

// `Step` turns a block of each input, of kInBytes, into one of kOutBytes, at kCost.
template <class Step>
class Stepping final : public Elementwise {
public:
    explicit Stepping(const Layer& layer) : Elementwise(layer, Step::kCost), step_(layer) {}

private:
    [[gnu::flatten]] void RunBlocks(const uint8_t* a, const uint8_t* b, uint8_t* out,
                                    int count) const override {
        const Step step = step_;  // a local's constants stay in registers
        const uint8_t* end = out + count * Step::kOutBytes;
        do {
            step(a, b, out);
            a += Step::kInBytes;
            b += Step::kInBytes;
        } while ((out += Step::kOutBytes) != end);
    }

    const Step step_;
};

// A function of two vectors: of both inputs, or of the only one and Layer::factor.
template <int kInputCount, int kBlockCost>
struct FunctionOf {
    static constexpr int kInputs = kInputCount, kCost = kBlockCost;
};

// A step that applies such a function to real numbers.
template <class Read, class Function, class Write>
struct InReals {
    static constexpr int kInBytes = Read::kBytes, kOutBytes = Write::kBytes;
    static constexpr int kCost = Function::kCost + (kInBytes == ReadF32::kBytes ? 8 : 32);

    explicit InReals(const Layer& layer)
        : first(layer.input),
          second(layer.operand),
          factor(vdupq_n_f32(layer.factor)),
          write(layer) {}

    void operator()(const uint8_t* a, const uint8_t* b, uint8_t* out) const {
        if constexpr (Function::kInputs == 2) {
            write(first(a).Map(second(b), Function()), out);
        } else {
            write(first(a).Map([this](float32x4_t x) { return Function()(x, factor); }), out);
        }
    }

    Read first, second;
    float32x4_t factor;
    Write write;
};

template <class Read, class Function, class Write>
std::unique_ptr<Elementwise> MakeInReals(const Layer& layer) {
    return std::make_unique<Stepping<InReals<Read, Function, Write>>>(layer);
}

// `dense` itself, if the input and the operand are both as large as the output.
std::unique_ptr<Kernel> WithBroadcasting(const Layer& layer, std::unique_ptr<Elementwise> dense);

}  // namespace armnn_deploy::kernels
