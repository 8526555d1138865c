#include "elementwise.hpp"

#include <cstring>

namespace armnn_deploy::kernels {

void Elementwise::Run(const Buffers& buffers, Share share) const {
    const Range part = share.Of(elements_, kCacheLine);
    const int from = part.begin * in_bytes_;
    RunElements(buffers.input + from, (buffers.operand ? buffers.operand : buffers.input) + from,
                buffers.output + part.begin * out_bytes_, part.Size());
}

void Elementwise::RunElements(const uint8_t* a, const uint8_t* b, uint8_t* out, int count) const {
    if (count >= kBlock) {
        RunBlocks(a, b, out, count / kBlock);
        if (count % kBlock == 0) return;
        const int last = count - kBlock;  // it overlaps the block before
        return RunBlocks(a + last * in_bytes_, b + last * in_bytes_, out + last * out_bytes_, 1);
    }
    alignas(kCacheLine) uint8_t blocks[2][ReadF32::kBytes]{};
    std::memcpy(blocks[0], a, count * in_bytes_);
    std::memcpy(blocks[1], b, count * in_bytes_);
    RunBlocks(blocks[0], blocks[1], blocks[0], 1);
    std::memcpy(out, blocks[0], count * out_bytes_);
}

}  // namespace armnn_deploy::kernels
