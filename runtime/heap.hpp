// The heap's high-water mark. Unlike the resident size, it is the same under an emulator as on the
// board.
#pragma once

#include <cstddef>

namespace armnn_run {

void WatchHeap();
std::size_t HeapPeak();

}  // namespace armnn_run
