// The inner loops, which armv7/ and aarch64/ each write in assembly, because compilers spill a
// tile. `loops.inc` tells them where the members of these structures lie.
#pragma once

#include "tile.hpp"

namespace armnn_deploy::kernels {

// The windows of four pixels.
struct Tile {
    const uint8_t* windows[kTilePixels];
    int32_t offsets[kTilePixels];  // added to each of a pixel's sums, by products that need it
};

// The packed weights of 8 output channels: a line of biases, a line for each step through a
// window, and for 8 bits two lines of factors. A step is one float, or kStepDepth bytes.
struct Panel {
    const void* lines;
    intptr_t steps;                    // in each segment of a window
    const int32_t *jumps, *jumps_end;  // between the segments
    const void* output;                // an OutputQ8 or OutputF32
    intptr_t pitch;                    // from one output pixel to the next
    void* room = nullptr;              // where a loop in C++ may unpack the lines
};
constexpr int kStepDepth = 4;

// Writes the panel's channels for each pixel of the tiles.
using TileLoop = void(const Panel*, const Tile* first, const Tile* end, uint8_t* out);
// The matrix-vector product of the tile's first pixel, with this panel and those that follow it.
using PixelLoop = void(const Panel*, const Tile*, intptr_t panels, uint8_t* out);

// Copies each window's segments, of under 16 bytes, into one, and points the tiles at the copies.
struct Gathering {
    const int32_t *gaps, *gaps_end;  // from each segment to the next
    intptr_t length, pitch;          // of a segment, and from one copy to the next
};

// Four pixels that follow one another in a row.
struct Strip {
    const uint8_t* window;
    uint8_t* out;
};

// Four pixels from anywhere.
struct Scatter {
    const uint8_t* windows[kTilePixels];
    uint8_t* outs[kTilePixels];
};

struct DepthwiseJob {
    const void* weights;
    const void* output;  // an OutputQ8 or OutputF32
    intptr_t pixel_pitch, row_pitch, out_pitch;
    const int32_t* jumps;  // from tap to tap; the last, to the next group's first
    intptr_t taps;
};

// Both add a pixel's taps in the same order, so it does not matter which one it goes to.
using StripLoop = void(const DepthwiseJob*, const Strip* first, const Strip* end);  // 3x3
using ScatterLoop = void(const DepthwiseJob*, const Scatter*);  // any size, stride and dilation

constexpr int kCopyBlock = 64, kWidenBlock = 32;
// Takes the zero point from each byte, and writes the result in 16 bits.
using WidenLoop = void(const uint8_t* from, uint8_t* to, intptr_t blocks, int zero_point);

extern "C" {
TileLoop armnn_deploy_tiles_f32, armnn_deploy_tiles_q8;
PixelLoop armnn_deploy_pixel_f32, armnn_deploy_pixel_q8;
// These add Tile::offsets.
TileLoop armnn_deploy_tiles_q8_offset;
PixelLoop armnn_deploy_pixel_q8_offset;
// These do too, and let no two products share 16 bits, which -128 * -128 twice would overflow.
TileLoop armnn_deploy_tiles_q8_wide;
PixelLoop armnn_deploy_pixel_q8_wide;

StripLoop armnn_deploy_strips_f32_stride1, armnn_deploy_strips_f32_stride2;
StripLoop armnn_deploy_strips_q8_stride1, armnn_deploy_strips_q8_stride2;
ScatterLoop armnn_deploy_scatter_f32, armnn_deploy_scatter_q8;

void armnn_deploy_gather(const Gathering*, Tile* first, const Tile* end, uint8_t* to);
void armnn_deploy_copy(const uint8_t* from, uint8_t* to, intptr_t blocks);
WidenLoop armnn_deploy_widen_s8, armnn_deploy_widen_u8;
}

}  // namespace armnn_deploy::kernels
