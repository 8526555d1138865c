// A QEMU plugin that counts guest instructions.
//
//     -plugin FILE.so,out=PATH[,mark=ADDRESS]...
//
// PATH gets a line "ADDRESS COUNT" each time that the guest branches to a mark, and "exit COUNT" at
// the end. COUNT is the total so far, over all threads.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qemu_plugin.h"

// Guest threads run at the same time, and would lose each other's updates to one shared counter.
enum { MOST_THREADS = 4096 };
struct counter {
    _Alignas(64) uint64_t instructions;
};
static struct counter threads[MOST_THREADS];

static uint64_t* marks;
static size_t mark_count;
static FILE* out;

static uint64_t total(void) {
    uint64_t sum = 0;
    for (size_t index = 0; index < MOST_THREADS; ++index) sum += threads[index].instructions;
    return sum;
}

static void on_block(unsigned thread, void* length) {
    threads[thread % MOST_THREADS].instructions += (uintptr_t)length;
}

static void on_mark(unsigned thread, void* mark) {
    (void)thread;
    fprintf(out, "%" PRIu64 " %" PRIu64 "\n", *(uint64_t*)mark, total());
}

static void on_translation(PARAMETERS(struct block* block)) {
    for (size_t index = 0; index < mark_count; ++index) {
        if (marks[index] == qemu_plugin_tb_vaddr(block)) {
            qemu_plugin_register_vcpu_tb_exec_cb(block, on_mark, READS_NO_REGISTERS, &marks[index]);
        }
    }
    void* length = (void*)(uintptr_t)qemu_plugin_tb_n_insns(block);
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, READS_NO_REGISTERS, length);
}

static void on_guest_exit(EXIT_PARAMETERS) {
    fprintf(out, "exit %" PRIu64 "\n", total());
    fflush(out);
}

int qemu_plugin_install(plugin_id id, const void* info, int argc, char** argv) {
    (void)info;
    marks = calloc(argc, sizeof *marks);
    for (int index = 0; marks && index < argc; ++index) {
        if (strncmp(argv[index], "out=", 4) == 0) {
            out = fopen(argv[index] + 4, "w");
        } else if (sscanf(argv[index], "mark=%" SCNu64, &marks[mark_count++]) != 1) {
            return -1;
        }
    }
    if (!out) return -1;
    REGISTER(tb_trans, id, on_translation);
    qemu_plugin_register_atexit_cb(id, on_guest_exit, NULL);
    return 0;
}
