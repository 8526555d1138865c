// Convolutions work on tiles of 4 pixels by 8 channels, which take half of the NEON registers.
#pragma once

#include "kernel.hpp"

namespace armnn_deploy::kernels {

constexpr int kTilePixels = 4;
constexpr int kTileChannels = 8;

// One 32-bit value for each channel of a tile. Packed weights are made of these.
template <class T>
struct alignas(kCacheLine) Line {
    T lane[kTileChannels];
};

// The hot loops are assembly because GCC spills a tile. Each is alone in a function that is never
// inlined, as GCC cannot tell how long an assembler macro is.
asm(R"(
low_sum0 .req q8
high_sum0 .req q9
low_sum1 .req q10
high_sum1 .req q11
low_sum2 .req q12
high_sum2 .req q13
low_sum3 .req q14
high_sum3 .req q15

.macro each_sum operation, low, high
    .irp pixel, 0, 1, 2, 3
        \operation low_sum\pixel, low_sum\pixel, \low
        \operation high_sum\pixel, high_sum\pixel, \high
    .endr
.endm

.macro start_from_bias weights
    vld1.32 {q8, q9}, [\weights:128]!
    .irp pixel, 1, 2, 3
        vmov low_sum\pixel, q8
        vmov high_sum\pixel, q9
    .endr
.endm
)");

#define ARMNN_DEPLOY_ALL_NEON                                                                      \
    "q0", "q1", "q2", "q3", "q4", "q5", "q6", "q7", "q8", "q9", "q10", "q11", "q12", "q13", "q14", \
        "q15"

}  // namespace armnn_deploy::kernels
