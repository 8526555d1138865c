// Not every distribution ships qemu-plugin.h. These calls are the same from QEMU 7 to 10.
#pragma once

#include <inttypes.h>
#include <stddef.h>

typedef uint64_t plugin_id;
struct block;
struct instruction;
enum { READS_NO_REGISTERS = 0 };

size_t qemu_plugin_tb_n_insns(const struct block*);
uint64_t qemu_plugin_tb_vaddr(const struct block*);
struct instruction* qemu_plugin_tb_get_insn(const struct block*, size_t);
size_t qemu_plugin_insn_size(const struct instruction*);
void* qemu_plugin_insn_haddr(const struct instruction*);

void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, void (*)(plugin_id, struct block*));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block*, void (*)(unsigned, void*), int, void*);
void qemu_plugin_register_vcpu_syscall_cb(plugin_id,
                                          void (*)(plugin_id, unsigned, int64_t, uint64_t, uint64_t,
                                                   uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                                                   uint64_t));
void qemu_plugin_register_vcpu_syscall_ret_cb(plugin_id,
                                              void (*)(plugin_id, unsigned, int64_t, int64_t));
void qemu_plugin_register_atexit_cb(plugin_id, void (*)(plugin_id, void*), void*);

const int qemu_plugin_version = PLUGIN_API_VERSION;
