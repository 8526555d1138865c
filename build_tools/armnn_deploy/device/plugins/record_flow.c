// A QEMU plugin that records how often each block of guest code follows each other one.
//
//     -plugin FILE.so,out=PATH,mark=ADDRESS
//
// It follows the thread that arrives at the mark, from its second arrival to its third. PATH gets a
// line "ADDRESS INSTRUCTIONS HEX [NEXT:COUNT]..." for each block, where NEXT is another's address.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qemu_plugin.h"

struct edge {
    struct edge* other;
    const struct node* to;
    uint64_t count;
};

struct node {
    struct node* earlier;
    struct edge* edges;
    uint64_t address;
    size_t instructions, size;
    unsigned char code[];
};

static struct node *nodes, *previous;
static uint64_t mark;
static unsigned arrivals, followed_thread;
static FILE* out;

static void* allocate(size_t size) {
    void* memory = calloc(1, size);
    if (!memory) abort();
    return memory;
}

static void count_edge(struct node* from, const struct node* to) {
    struct edge* edge = from->edges;
    while (edge && edge->to != to) edge = edge->other;
    if (!edge) {
        edge = allocate(sizeof *edge);
        *edge = (struct edge){from->edges, to, 0};
        from->edges = edge;
    }
    ++edge->count;
}

static void on_block(unsigned thread, void* data) {
    struct node* node = data;
    if (arrivals == 0 && node->address == mark) followed_thread = thread;
    if (thread != followed_thread) return;
    if (arrivals == 2) count_edge(previous, node);
    arrivals += node->address == mark;
    previous = node;
}

// QEMU translates under a lock, so the list needs none.
static void on_translation(PARAMETERS(struct block* block)) {
    const size_t instructions = qemu_plugin_tb_n_insns(block);
    size_t size = 0;
    for (size_t index = 0; index < instructions; ++index) {
        size += qemu_plugin_insn_size(qemu_plugin_tb_get_insn(block, index));
    }
    struct node* node = allocate(sizeof *node + size);
    *node = (struct node){nodes, NULL, qemu_plugin_tb_vaddr(block), instructions, size};
    const void* code = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(block, 0));
    if (code) memcpy(node->code, code, size);  // 32-bit Arm's kernel helpers have none
    nodes = node;
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, READS_NO_REGISTERS, node);
}

static void on_guest_exit(EXIT_PARAMETERS) {
    for (const struct node* node = nodes; node; node = node->earlier) {
        if (!node->edges) continue;
        fprintf(out, "%" PRIu64 " %zu ", node->address, node->instructions);
        for (size_t index = 0; index < node->size; ++index) fprintf(out, "%02x", node->code[index]);
        for (const struct edge* edge = node->edges; edge; edge = edge->other) {
            fprintf(out, " %" PRIu64 ":%" PRIu64, edge->to->address, edge->count);
        }
        fputc('\n', out);
    }
    fflush(out);
}

int qemu_plugin_install(plugin_id id, const void* info, int argc, char** argv) {
    (void)info;
    for (int index = 0; index < argc; ++index) {
        if (strncmp(argv[index], "out=", 4) == 0) {
            out = fopen(argv[index] + 4, "w");
        } else if (sscanf(argv[index], "mark=%" SCNu64, &mark) != 1) {
            return -1;
        }
    }
    if (!out) return -1;
    REGISTER(tb_trans, id, on_translation);
    qemu_plugin_register_atexit_cb(id, on_guest_exit, NULL);
    return 0;
}
