// Copies of many short pieces, for which a call of memcpy each would cost more than the copying.
#pragma once

#include <cstdint>

namespace armnn_deploy::kernels {

// Pieces that lie `pitch` bytes apart.
template <class Byte>
struct Spaced {
    Byte* first;
    intptr_t pitch;
};
using Source = Spaced<const uint8_t>;
using Destination = Spaced<uint8_t>;

void CopyRuns(Source from, Destination to, int count, int run_bytes);

// Each of the source's `rows`, of `columns` elements side by side, becomes a column.
void Transpose(Source from, Destination to, int rows, int columns, int element_bytes);

}  // namespace armnn_deploy::kernels
