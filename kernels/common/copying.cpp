#include "copying.hpp"

#include <cstring>

#include "neon.hpp"

namespace armnn_deploy::kernels {
namespace {

// On armv7, GCC calls memcpy for 16 bytes that may be unaligned.
template <int kBytes>
void CopyChunk(const uint8_t* from, uint8_t* to) {
    if constexpr (kBytes == 32) {
        const uint8x16_t first = vld1q_u8(from), second = vld1q_u8(from + 16);
        vst1q_u8(to, first);
        vst1q_u8(to + 16, second);
    } else if constexpr (kBytes == 16) {
        vst1q_u8(to, vld1q_u8(from));
    } else if constexpr (kBytes == 8) {
        vst1_u8(to, vld1_u8(from));
    } else {
        std::memcpy(to, from, kBytes);
    }
}

// A run is up to two chunks, which may overlap.
template <int kChunk>
void CopyShortRuns(Source from, Destination to, int count, int run_bytes) {
    const int last = run_bytes - kChunk;
    if (last == 0) {
        for (; count > 0; --count, from.first += from.pitch, to.first += to.pitch) {
            CopyChunk<kChunk>(from.first, to.first);
        }
    }
    for (; count > 0; --count, from.first += from.pitch, to.first += to.pitch) {
        CopyChunk<kChunk>(from.first, to.first);
        CopyChunk<kChunk>(from.first + last, to.first + last);
    }
}

[[gnu::always_inline]] inline void TransposeWords(Source from, Destination to) {
    const auto row = [&](int at) {
        return vreinterpretq_u32_u8(vld1q_u8(from.first + at * from.pitch));
    };
    const auto put = [&](int at, uint32x4_t column) {
        vst1q_u8(to.first + at * to.pitch, vreinterpretq_u8_u32(column));
    };
    const uint32x4x2_t even = vzipq_u32(row(0), row(2)), odd = vzipq_u32(row(1), row(3));
    const uint32x4x2_t left = vzipq_u32(even.val[0], odd.val[0]);
    const uint32x4x2_t right = vzipq_u32(even.val[1], odd.val[1]);
    put(0, left.val[0]);
    put(1, left.val[1]);
    put(2, right.val[0]);
    put(3, right.val[1]);
}

[[gnu::always_inline]] inline void TransposeBytes(Source from, Destination to) {
    const auto zipped = [&](int at) {
        const uint8x8x2_t halves = vzip_u8(vld1_u8(from.first + at * from.pitch),
                                           vld1_u8(from.first + (at + 4) * from.pitch));
        return vcombine_u8(halves.val[0], halves.val[1]);
    };
    const auto put = [&](int at, uint8x16_t columns) {
        vst1_u8(to.first + at * to.pitch, vget_low_u8(columns));
        vst1_u8(to.first + (at + 1) * to.pitch, vget_high_u8(columns));
    };
    const uint8x16x2_t even = vzipq_u8(zipped(0), zipped(2)), odd = vzipq_u8(zipped(1), zipped(3));
    const uint8x16x2_t left = vzipq_u8(even.val[0], odd.val[0]);
    const uint8x16x2_t right = vzipq_u8(even.val[1], odd.val[1]);
    put(0, left.val[0]);
    put(2, left.val[1]);
    put(4, right.val[0]);
    put(6, right.val[1]);
}

// The last square in each direction may overlap the one before it.
template <int kSide, int kBytes, void kSquare(Source, Destination)>
void TransposeSquares(Source from, Destination to, int rows, int columns) {
    for (int next_row = 0; next_row < rows; next_row += kSide) {
        const int row = next_row + kSide > rows ? rows - kSide : next_row;
        for (int next = 0; next < columns; next += kSide) {
            const int column = next + kSide > columns ? columns - kSide : next;
            kSquare({from.first + row * from.pitch + column * kBytes, from.pitch},
                    {to.first + column * to.pitch + row * kBytes, to.pitch});
        }
    }
}

}  // namespace

void CopyRuns(Source from, Destination to, int count, int run_bytes) {
    if (run_bytes < 2) return CopyShortRuns<1>(from, to, count, run_bytes);
    if (run_bytes < 4) return CopyShortRuns<2>(from, to, count, run_bytes);
    if (run_bytes < 8) return CopyShortRuns<4>(from, to, count, run_bytes);
    if (run_bytes < 16) return CopyShortRuns<8>(from, to, count, run_bytes);
    if (run_bytes < 32) return CopyShortRuns<16>(from, to, count, run_bytes);
    if (run_bytes <= 64) return CopyShortRuns<32>(from, to, count, run_bytes);
    for (; count > 0; --count, from.first += from.pitch, to.first += to.pitch) {
        std::memcpy(to.first, from.first, run_bytes);
    }
}

void Transpose(Source from, Destination to, int rows, int columns, int element_bytes) {
    if (element_bytes == 4 && rows >= 4 && columns >= 4) {
        return TransposeSquares<4, 4, TransposeWords>(from, to, rows, columns);
    }
    if (element_bytes == 1 && rows >= 8 && columns >= 8) {
        return TransposeSquares<8, 1, TransposeBytes>(from, to, rows, columns);
    }
    // One element at a time, along the longer side.
    const bool by_rows = rows < columns;
    const intptr_t next_from = by_rows ? from.pitch : element_bytes;
    const intptr_t next_to = by_rows ? element_bytes : to.pitch;
    (by_rows ? from.pitch : to.pitch) = element_bytes;
    for (int left = by_rows ? rows : columns; left > 0; --left) {
        CopyRuns(from, to, by_rows ? columns : rows, element_bytes);
        from.first += next_from;
        to.first += next_to;
    }
}

}  // namespace armnn_deploy::kernels
