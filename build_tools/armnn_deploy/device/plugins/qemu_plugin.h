// Not every distribution ships qemu-plugin.h. This is what we use of it, from QEMU 7 to 11.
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

void qemu_plugin_register_vcpu_tb_exec_cb(struct block*, void (*)(unsigned, void*), int, void*);

// Up to version 6 a callback is first given the plugin's id. From 7, in QEMU 11.1, it is last given
// a pointer of the plugin's own instead. We need neither.
#define UNUSED __attribute__((unused))
#if PLUGIN_API_VERSION >= 7
#define PARAMETERS(...) __VA_ARGS__, void* data UNUSED
#define EXIT_PARAMETERS void* data UNUSED
#define REGISTER(event, id, callback) qemu_plugin_register_vcpu_##event##_cb(id, callback, NULL)
#define DECLARE(event, ...) \
    void qemu_plugin_register_vcpu_##event##_cb(plugin_id, void (*)(PARAMETERS(__VA_ARGS__)), void*)
#else
#define PARAMETERS(...) plugin_id id UNUSED, __VA_ARGS__
#define EXIT_PARAMETERS PARAMETERS(void* data UNUSED)
#define REGISTER(event, id, callback) qemu_plugin_register_vcpu_##event##_cb(id, callback)
#define DECLARE(event, ...) \
    void qemu_plugin_register_vcpu_##event##_cb(plugin_id, void (*)(PARAMETERS(__VA_ARGS__)))
#endif

DECLARE(tb_trans, struct block*);
DECLARE(syscall, unsigned, int64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
        uint64_t, uint64_t);
DECLARE(syscall_ret, unsigned, int64_t, int64_t);
void qemu_plugin_register_atexit_cb(plugin_id, void (*)(EXIT_PARAMETERS), void*);

const int qemu_plugin_version = PLUGIN_API_VERSION;
