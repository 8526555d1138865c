// The matrix product of some pixels' windows with panels of weights.
#pragma once

#include "copying.hpp"
#include "loops.hpp"

namespace armnn_deploy::kernels {

constexpr int kMostPixels = 128;

// A block's windows stay in L1 while each panel of weights passes by. With fewer than `least`
// pixels, fetching the panels would take longer than using them.
inline int BlockPixels(int window_bytes, int least) {
    constexpr int kTwoTiles = 2 * kTilePixels;
    return std::clamp(kHalfOfL1 / window_bytes / kTwoTiles * kTwoTiles, least, kMostPixels);
}

// Gives the tiles `count` more windows, `step` bytes apart, from this `place` in this `tile` on.
inline void PointAt(const uint8_t* window, int step, int count, Tile*& tile, unsigned& place) {
    const auto take = [&] { return (window += step) - step; };
    while (count > 0) {
        for (; place == 0 && count >= kTilePixels; count -= kTilePixels, ++tile) {
#pragma GCC unroll 4
            for (const uint8_t*& each : tile->windows) each = take();
        }
        if (count-- == 0) return;
        tile->windows[place] = take();
        place = (place + 1) % kTilePixels;
        if (place == 0) ++tile;
    }
}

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

    // Writes these `channels`, for at most kMostPixels. It calls panel_of(first channel, pitch).
    template <class PanelOf>
    void MultiplyChannels(const Tile* first, unsigned pixels, Range channels, int element_bytes,
                          uint8_t* out, int pitch, PanelOf panel_of) const {
        int channel = channels.begin;
        if (const int whole = channels.Size() / kTileChannels; pixels == 1 && whole > 0) {
            const Panel panel = panel_of(channel, pitch);
            pixel(&panel, first, whole, out + channel * element_bytes);
            channel += whole * kTileChannels;
        }
        for (; channels.end - channel >= kTileChannels; channel += kTileChannels) {
            Multiply(panel_of(channel, pitch), first, pixels, out + channel * element_bytes);
        }
        if (channel >= channels.end) return;
        Line<float> spill[kMostPixels];
        Multiply(panel_of(channel, sizeof *spill), first, pixels,
                 reinterpret_cast<uint8_t*>(spill));
        CopyRuns({reinterpret_cast<uint8_t*>(spill), sizeof *spill},
                 {out + channel * element_bytes, pitch}, pixels,
                 (channels.end - channel) * element_bytes);
    }

    TileLoop* tiles;
    PixelLoop* pixel;
};

constexpr ProductLoops kFloatLoops{armnn_deploy_tiles_f32, armnn_deploy_pixel_f32};
constexpr ProductLoops kPlainLoops{armnn_deploy_tiles_q8, armnn_deploy_pixel_q8};
constexpr ProductLoops kOffsetLoops{armnn_deploy_tiles_q8_offset, armnn_deploy_pixel_q8_offset};
// Only where kNeighbours is 2.
constexpr ProductLoops kWideLoops{armnn_deploy_tiles_q8_wide, armnn_deploy_pixel_q8_wide};

}  // namespace armnn_deploy::kernels
