// The float matrix product.
#pragma once

#include "convolution.hpp"
#include "floating.hpp"

namespace armnn_deploy::kernels {

// A panel is a line of biases, then a line of weights for each value in a window.
struct PanelF32 {
    const Line<float>* lines;
    int length;                        // of each segment
    const int32_t *jumps, *jumps_end;  // between the segments
    const OutputF32* output;
};

// Writes 8 channels for each of the `pixels` in `tiles`, `pitch` bytes apart.
void MultiplyF32(const PanelF32& panel, const Tile* tiles, unsigned pixels, uint8_t* out,
                 int pitch);

}  // namespace armnn_deploy::kernels
