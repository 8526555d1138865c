// Convolutions work on tiles of 4 pixels by 8 channels. That takes half of armv7's NEON registers,
// and two tiles take half of aarch64's.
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

}  // namespace armnn_deploy::kernels
