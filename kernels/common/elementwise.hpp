// Operators that treat every element alike.
#pragma once

#include <cstring>

#include "kernel.hpp"

namespace armnn_deploy::kernels {

// `Step` turns a vector of each of its kInputs inputs into output, at kCost for a cache line.
template <class Step>
class Elementwise final : public Kernel {
public:
    explicit Elementwise(const Layer& layer)
        : step_(layer), bytes_(layer.output.Elements() * layer.output.ElementBytes()) {}

    int64_t Cost() const override { return bytes_ / kCacheLine * int64_t{Step::kCost}; }

    void Run(const Buffers& buffers, Share share) const override {
        const Range part = share.Of(bytes_, kCacheLine);
        const uint8_t* second = Step::kInputs == 2 ? buffers.operand : buffers.input;
        RunBytes(buffers.input + part.begin, second + part.begin, buffers.output + part.begin,
                 part.Size());
    }

    void RunBytes(const uint8_t* a, const uint8_t* b, uint8_t* out, int count) const {
        const int rest = count % kCacheLine, last = count - rest;
        RunLines(a, b, out, count / kCacheLine);
        if (rest == 0) return;
        alignas(kCacheLine) uint8_t lines[2][kCacheLine]{};
        std::memcpy(lines[0], a + last, rest);
        std::memcpy(lines[1], b + last, rest);
        RunLines(lines[0], lines[1], lines[0], 1);
        std::memcpy(out + last, lines[0], rest);
    }

private:
    static constexpr int kVectorBytes = 16;

    [[gnu::noinline]] void RunLines(const uint8_t* a, const uint8_t* b, uint8_t* out,
                                    int count) const {
        const Step step = step_;  // a local's constants stay in registers
        for (const uint8_t* end = out + count * kCacheLine; out != end; out += kVectorBytes) {
            step(a, b, out);
            a += kVectorBytes;
            b += kVectorBytes;
        }
    }

    const Step step_;
    const int bytes_;
};

}  // namespace armnn_deploy::kernels
