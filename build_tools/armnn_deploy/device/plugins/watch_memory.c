// A QEMU plugin that finds the peak of the guest's resident data: its heap and all that it maps,
// but for shared libraries. The process's own peak would be mostly QEMU's.
//
//     -plugin FILE.so,out=PATH
//
// PATH gets the number of bytes, or nothing if Linux does not tell which pages are resident.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "qemu_plugin.h"

struct calls {
    int64_t brk, mmap, munmap, mremap, madvise;
    uint64_t address_mask;
};
static const struct calls arm = {45, 192, 91, 163, 220, UINT32_MAX};
static const struct calls aarch64 = {214, 222, 215, 216, 233, UINT64_MAX};
enum { LOADS_LIBRARY = 0x800 };  // MAP_DENYWRITE, which only the dynamic loader passes
enum { REPLACES = 0x10 };        // MAP_FIXED

// In pages of the host.
struct range {
    uint64_t start, end;
};
static struct range* ranges;
static size_t range_count;

static const struct calls* calls;
static uint64_t page_size, guest_base, program_break, peak;
static int page_map;
static FILE* out;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local uint64_t arguments[4];

static uint64_t page_after(uint64_t address) {
    return (guest_base + address + page_size - 1) / page_size;
}

static void append(struct range range) {
    if (range.start >= range.end) return;
    ranges = realloc(ranges, (range_count + 1) * sizeof *ranges);
    if (!ranges) abort();
    ranges[range_count++] = range;
}

static void forget(uint64_t address, uint64_t size) {
    const struct range gone = {page_after(address), page_after(address + size)};
    for (size_t index = range_count; index-- > 0;) {
        const struct range range = ranges[index];
        if (range.end <= gone.start || gone.end <= range.start) continue;
        ranges[index] = ranges[--range_count];
        append((struct range){range.start, gone.start});
        append((struct range){gone.end, range.end});
    }
}

static void watch(uint64_t address, uint64_t size) {
    forget(address, size);
    append((struct range){page_after(address), page_after(address + size)});
}

static void take_sample(void) {
    enum { AT_ONCE = 512, PRESENT_OR_SWAPPED = 62 };
    uint64_t entries[AT_ONCE], pages = 0;
    for (const struct range* range = ranges; range < ranges + range_count; ++range) {
        for (uint64_t page = range->start; page < range->end; page += AT_ONCE) {
            const uint64_t count = range->end - page < AT_ONCE ? range->end - page : AT_ONCE;
            const ssize_t got = pread(page_map, entries, count * 8, page * 8);
            for (ssize_t at = 0; at < got / 8; ++at)
                pages += entries[at] >> PRESENT_OR_SWAPPED != 0;
        }
    }
    if (pages > peak) peak = pages;
}

static int changes_memory(int64_t call) {
    return call == calls->brk || call == calls->mmap || call == calls->munmap ||
           call == calls->mremap || call == calls->madvise;
}

// Memory shrinks only in these calls, so its peak comes just before one, or at the end.
static void on_call(PARAMETERS(unsigned thread, int64_t call, uint64_t a, uint64_t b, uint64_t c,
                               uint64_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h)) {
    (void)thread, (void)e, (void)f, (void)g, (void)h;
    if (!changes_memory(call)) return;
    const uint64_t given[] = {a, b, c, d};
    for (size_t index = 0; index < 4; ++index)
        arguments[index] = given[index] & calls->address_mask;
    pthread_mutex_lock(&lock);
    take_sample();
    pthread_mutex_unlock(&lock);
}

static void on_return(PARAMETERS(unsigned thread, int64_t call, int64_t result)) {
    (void)thread;
    if (!changes_memory(call) || (result < 0 && result > -4096)) return;
    const uint64_t address = result & calls->address_mask;
    pthread_mutex_lock(&lock);
    if (call == calls->brk) {
        if (address < program_break) forget(address, program_break - address);
        if (address > program_break && program_break) watch(program_break, address - program_break);
        program_break = address;
    } else if (call == calls->mmap) {
        // The loader also puts a library's zeroed data in place with MAP_FIXED.
        (arguments[3] & (LOADS_LIBRARY | REPLACES) ? forget : watch)(address, arguments[1]);
    } else if (call != calls->madvise) {
        forget(arguments[0], arguments[1]);
        if (call == calls->mremap) watch(address, arguments[2]);
    }
    pthread_mutex_unlock(&lock);
}

static void on_translation(PARAMETERS(struct block* block)) {
    const void* code = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(block, 0));
    if (code) guest_base = (uintptr_t)code - qemu_plugin_tb_vaddr(block);
}

static void on_guest_exit(EXIT_PARAMETERS) {
    pthread_mutex_lock(&lock);
    take_sample();
    if (peak) fprintf(out, "%" PRIu64 "\n", peak * page_size);
    pthread_mutex_unlock(&lock);
    fflush(out);
}

// QEMU's description of itself starts with the name of the guest's architecture.
int qemu_plugin_install(plugin_id id, const char* const* architecture, int argc, char** argv) {
    if (argc != 1 || strncmp(argv[0], "out=", 4) != 0 || !(out = fopen(argv[0] + 4, "w")))
        return -1;
    calls = strcmp(*architecture, "arm") == 0 ? &arm : &aarch64;
    page_size = sysconf(_SC_PAGESIZE);
    page_map = open("/proc/self/pagemap", O_RDONLY);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);  // one huge page would outweigh a small model
    REGISTER(tb_trans, id, on_translation);
    REGISTER(syscall, id, on_call);
    REGISTER(syscall_ret, id, on_return);
    qemu_plugin_register_atexit_cb(id, on_guest_exit, NULL);
    return 0;
}
