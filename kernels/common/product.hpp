// The matrix product of some pixels' windows with one panel of weights.
#pragma once

#include "loops.hpp"

namespace armnn_deploy::kernels {

struct ProductLoops {
    // Writes 8 channels for each of the `pixels` in `tiles`.
    void Multiply(const Panel& panel, const Tile* first, unsigned pixels, uint8_t* out) const {
        const Tile* last = first + pixels / kTilePixels;
        if (last != first) tiles(&panel, first, last, out);
        out += (last - first) * kTilePixels * panel.pitch;
        for (unsigned at = 0; at < pixels % kTilePixels; ++at, out += panel.pitch) {
            Tile single;
            single.windows[0] = last->windows[at];
            single.offsets[0] = last->offsets[at];
            pixel(&panel, &single, 1, out);
        }
    }

    TileLoop* tiles;
    PixelLoop* pixel;
};

constexpr ProductLoops kFloatLoops{armnn_deploy_tiles_f32, armnn_deploy_pixel_f32};

}  // namespace armnn_deploy::kernels
