// LiteRT on the CPU, where it hands all that it can to XNNPACK.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"

// The wheel has no headers. These declarations hold for the pinned release.
typedef struct opaque* handle;
struct tensor_type {
    uint64_t opaque[32];  // more than it needs
};
enum { ON_CPU = 1 };
int LiteRtCreateEnvironment(int option_count, const void* options, handle* environment);
int LiteRtCreateModelFromFile(handle environment, const char* path, handle* model);
int LiteRtCreateOptions(handle* options);
int LiteRtSetOptionsHardwareAccelerators(handle options, int accelerators);
int LiteRtCreateOpaqueOptions(const char* kind, void* payload, void (*release)(void*),
                              handle* made);
int LiteRtAddOpaqueOptions(handle options, handle opaque);
int LiteRtCreateCompiledModel(handle environment, handle model, handle options, handle* compiled);
int LiteRtGetModelSubgraph(handle model, size_t index, handle* subgraph);
int LiteRtGetNumSubgraphInputs(handle subgraph, size_t* count);
int LiteRtGetNumSubgraphOutputs(handle subgraph, size_t* count);
int LiteRtGetSubgraphInput(handle subgraph, size_t index, handle* tensor);
int LiteRtGetSubgraphOutput(handle subgraph, size_t index, handle* tensor);
int LiteRtGetRankedTensorType(handle tensor, struct tensor_type* type);
int LiteRtGetCompiledModelInputBufferRequirements(handle compiled, size_t signature, size_t index,
                                                  handle* requirements);
int LiteRtGetCompiledModelOutputBufferRequirements(handle compiled, size_t signature, size_t index,
                                                   handle* requirements);
int LiteRtCreateManagedTensorBufferFromRequirements(handle environment, const struct tensor_type*,
                                                    handle requirements, handle* buffer);
int LiteRtGetTensorBufferHostMemory(handle buffer, void** data);
int LiteRtGetTensorBufferPackedSize(handle buffer, size_t* size);
int LiteRtRunCompiledModel(handle compiled, size_t signature, size_t input_count, handle* inputs,
                           size_t output_count, handle* outputs);

struct ports {
    size_t count;
    handle* buffers;
};

static handle environment, subgraph, compiled;
static struct ports inputs, outputs;

static struct ports make_ports(int (*get_count)(handle, size_t*),
                               int (*get_tensor)(handle, size_t, handle*),
                               int (*get_requirements)(handle, size_t, size_t, handle*)) {
    struct ports ports;
    CHECK(get_count, subgraph, &ports.count);
    ports.buffers = allocate(ports.count, sizeof(handle));
    for (size_t index = 0; index < ports.count; ++index) {
        handle tensor, requirements;
        struct tensor_type type;
        CHECK(get_tensor, subgraph, index, &tensor);
        CHECK(LiteRtGetRankedTensorType, tensor, &type);
        CHECK(get_requirements, compiled, 0, index, &requirements);
        CHECK(LiteRtCreateManagedTensorBufferFromRequirements, environment, &type, requirements,
              &ports.buffers[index]);
    }
    return ports;
}

static handle options_for(int threads) {
    enum { ROOM = 32 };
    char* settings = allocate(ROOM, 1);
    snprintf(settings, ROOM, "num_threads = %d\n", threads);
    handle options, cpu_options;
    CHECK(LiteRtCreateOptions, &options);
    CHECK(LiteRtSetOptionsHardwareAccelerators, options, ON_CPU);
    CHECK(LiteRtCreateOpaqueOptions, "cpu_options", settings, free, &cpu_options);
    CHECK(LiteRtAddOpaqueOptions, options, cpu_options);
    return options;
}

void load(const char* path, int threads) {
    handle model;
    CHECK(LiteRtCreateEnvironment, 0, NULL, &environment);
    CHECK(LiteRtCreateModelFromFile, environment, path, &model);
    CHECK(LiteRtCreateCompiledModel, environment, model, options_for(threads), &compiled);
    CHECK(LiteRtGetModelSubgraph, model, 0, &subgraph);
    inputs = make_ports(LiteRtGetNumSubgraphInputs, LiteRtGetSubgraphInput,
                        LiteRtGetCompiledModelInputBufferRequirements);
    outputs = make_ports(LiteRtGetNumSubgraphOutputs, LiteRtGetSubgraphOutput,
                         LiteRtGetCompiledModelOutputBufferRequirements);
}

static struct buffer buffer_of(struct ports ports, size_t index) {
    struct buffer buffer = {NULL, 0};
    if (index < ports.count) {
        CHECK(LiteRtGetTensorBufferHostMemory, ports.buffers[index], &buffer.data);
        CHECK(LiteRtGetTensorBufferPackedSize, ports.buffers[index], &buffer.size);
    }
    return buffer;
}

struct buffer input(size_t index) { return buffer_of(inputs, index); }
struct buffer output(size_t index) { return buffer_of(outputs, index); }

void infer(void) {
    CHECK(LiteRtRunCompiledModel, compiled, 0, inputs.count, inputs.buffers, outputs.count,
          outputs.buffers);
}
