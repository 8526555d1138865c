#include "heap.hpp"

#include <malloc.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <new>

#ifdef __GLIBC__

// A heap that never shrinks ends at its own high-water mark.
void armnn_run::WatchHeap() {
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

std::size_t armnn_run::HeapPeak() {
#if __GLIBC_PREREQ(2, 33)
    return mallinfo2().arena;
#else
    return static_cast<unsigned>(mallinfo().arena);
#endif
}

#else  // musl keeps no account, so we keep one of what C++ allocates.

namespace {

bool is_watched = false;
std::atomic<std::ptrdiff_t> held{0}, peak{0};

void* Taken(void* block) {
    if (!block) throw std::bad_alloc();
    if (is_watched) {
        const std::ptrdiff_t now = held += malloc_usable_size(block);
        for (auto before = peak.load(); before < now && !peak.compare_exchange_weak(before, now);) {
        }
    }
    return block;
}

void Release(void* block) {
    if (is_watched && block) held -= malloc_usable_size(block);
    std::free(block);
}

}  // namespace

void armnn_run::WatchHeap() { is_watched = true; }
std::size_t armnn_run::HeapPeak() { return peak; }

// The forms for arrays call these.
void* operator new(std::size_t size) { return Taken(std::malloc(size ? size : 1)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
    return Taken(memalign(static_cast<std::size_t>(alignment), size ? size : 1));
}
void operator delete(void* block) noexcept { Release(block); }
void operator delete(void* block, std::size_t) noexcept { Release(block); }
void operator delete(void* block, std::align_val_t) noexcept { Release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { Release(block); }

#endif
