// XNNPACK alone, through its subgraph API. It reads no model file, so xnnpack_graph.py writes the
// calls to make as records. On 32-bit Arm each of their words can serve as a size_t.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xnnpack.h>

#include "driver.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef union {
    size_t n;
    int32_t i;
    float f;
} word;
_Static_assert(sizeof(word) == 4, "the records are for 32-bit Arm");

struct record {
    char name[28];
    size_t length;
    word words[];
};

struct header {
    size_t values, inputs, outputs, records;
};

struct named {
    const char* name;
    int value;
};

static const struct named types[] = {
    {"float32", xnn_datatype_fp32},
    {"int8", xnn_datatype_qint8},
    {"uint8", xnn_datatype_quint8},
    {"int32", xnn_datatype_qint32},
    {"int8 by channel", xnn_datatype_qcint8},
    {"int32 by channel", xnn_datatype_qcint32},
    {"int8 at run time", xnn_datatype_qdint8},
};
static const struct named unary[] = {
    {"ABS", xnn_unary_abs},
    {"CLAMP", xnn_unary_clamp},
    {"CONVERT", xnn_unary_convert},
    {"ELU", xnn_unary_elu},
    {"EXP", xnn_unary_exp},
    {"GELU", xnn_unary_gelu},
    {"HARD_SWISH", xnn_unary_hardswish},
    {"LEAKY_RELU", xnn_unary_leaky_relu},
    {"LOG", xnn_unary_log},
    {"LOGISTIC", xnn_unary_sigmoid},
    {"NEG", xnn_unary_negate},
    {"RSQRT", xnn_unary_reciprocal_square_root},
    {"SQRT", xnn_unary_square_root},
    {"SQUARE", xnn_unary_square},
    {"TANH", xnn_unary_tanh},
};
static const struct named binary[] = {
    {"ADD", xnn_binary_add},
    {"DIV", xnn_binary_divide},
    {"MAXIMUM", xnn_binary_maximum},
    {"MINIMUM", xnn_binary_minimum},
    {"MUL", xnn_binary_multiply},
    {"PRELU", xnn_binary_prelu},
    {"SQUARED_DIFFERENCE", xnn_binary_squared_difference},
    {"SUB", xnn_binary_subtract},
};
static const struct named reductions[] = {{"MEAN", xnn_reduce_mean}, {"SUM", xnn_reduce_sum}};

static const char* file;
static const struct header* header;
static xnn_subgraph_t graph;
static xnn_runtime_t runtime;
static struct buffer* ports;  // the first values: the inputs, then the outputs

static const struct named* find(const struct named* table, size_t count, const char* name) {
    for (size_t index = 0; index < count; ++index) {
        if (strcmp(table[index].name, name) == 0) return &table[index];
    }
    return NULL;
}

static enum xnn_status define_value(enum xnn_datatype type, const word* w) {
    const size_t id = w[0].n, size = w[1].n, axis = w[5].n, rank = w[6].n, *shape = &w[7].n;
    const void* data = w[2].n ? file + w[2].n : NULL;
    const float* scales = (const void*)(file + w[3].n);
    uint32_t flags = 0, made;
    if (id < header->inputs + header->outputs) {
        flags =
            id < header->inputs ? XNN_VALUE_FLAG_EXTERNAL_INPUT : XNN_VALUE_FLAG_EXTERNAL_OUTPUT;
        ports[id] = (struct buffer){allocate(size + XNN_EXTRA_BYTES, 1), size};
    }
    switch (type) {
        case xnn_datatype_fp32:
            return xnn_define_tensor_value(graph, type, rank, shape, data, id, flags, &made);
        case xnn_datatype_qdint8:
            return xnn_define_dynamically_quantized_tensor_value(graph, type, rank, rank - axis,
                                                                 shape, id, flags, &made);
        case xnn_datatype_qcint8:
        case xnn_datatype_qcint32:
            return xnn_define_channelwise_quantized_tensor_value(graph, type, scales, rank, axis,
                                                                 shape, data, id, flags, &made);
        default:
            return xnn_define_quantized_tensor_value(graph, type, w[4].i, *scales, rank, shape,
                                                     data, id, flags, &made);
    }
}

// Their words start with the output, the input, the weights, the bias and the output's limits.
static enum xnn_status define_weighted(const char* name, const word* w) {
    const size_t out = w[0].n, in = w[1].n, weights = w[2].n, bias = w[3].n, *p = &w[6].n;
    const float low = w[4].f, high = w[5].f;
    if (strcmp(name, "FULLY_CONNECTED") == 0) {
        return xnn_define_fully_connected(graph, low, high, in, weights, bias, out, 0);
    }
    // The padding, clockwise from the top. Then the window, strides and dilations, height first.
    if (strcmp(name, "CONV_2D") == 0) {
        return xnn_define_convolution_2d(graph, p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7],
                                         p[8], p[9], p[10], p[11], p[12], low, high, in, weights,
                                         bias, out, 0);
    }
    if (strcmp(name, "DEPTHWISE_CONV_2D") == 0) {
        return xnn_define_depthwise_convolution_2d(graph, p[0], p[1], p[2], p[3], p[4], p[5], p[6],
                                                   p[7], p[8], p[9], p[10], p[11], low, high, in,
                                                   weights, bias, out, 0);
    }
    if (strcmp(name, "TRANSPOSE_CONV") == 0) {
        return xnn_define_deconvolution_2d(graph, p[0], p[1], p[2], p[3], p[12], p[13], p[4], p[5],
                                           p[6], p[7], p[8], p[9], 1, p[10], p[11], low, high, in,
                                           weights, bias, out, 0);
    }
    if (strcmp(name, "AVERAGE_POOL_2D") == 0) {
        const uint32_t flags = p[0] + p[1] + p[2] + p[3] ? XNN_FLAG_TENSORFLOW_SAME_PADDING : 0;
        return xnn_define_average_pooling_2d(graph, 0, 0, 0, 0, p[4], p[5], p[6], p[7], low, high,
                                             in, out, flags);
    }
    if (strcmp(name, "MAX_POOL_2D") == 0) {
        return xnn_define_max_pooling_2d(graph, p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7],
                                         p[8], p[9], low, high, in, out, 0);
    }
    return xnn_status_unsupported_parameter;
}

static enum xnn_status define_concatenation(size_t out, int axis, size_t count, const size_t* in) {
    if (count == 2) return xnn_define_concatenate2(graph, axis, in[0], in[1], out, 0);
    if (count == 3) return xnn_define_concatenate3(graph, axis, in[0], in[1], in[2], out, 0);
    if (count == 4) return xnn_define_concatenate4(graph, axis, in[0], in[1], in[2], in[3], out, 0);
    return xnn_define_concatenate5(graph, axis, in[0], in[1], in[2], in[3], in[4], out, 0);
}

static enum xnn_status define(const struct record* record) {
    const char* name = record->name;
    const word* w = record->words;
    const size_t out = w[0].n, in = w[1].n, count = record->length - 2, *rest = &w[2].n;
    const struct named* found;
    if ((found = find(types, COUNT(types), name))) return define_value(found->value, w);
    if ((found = find(unary, COUNT(unary), name))) {
        const union xnn_unary_params params = {.clamp = {w[2].f, w[3].f}};  // or a slope
        return xnn_define_unary(graph, found->value, &params, in, out, 0);
    }
    if ((found = find(binary, COUNT(binary), name))) {
        const struct xnn_binary_params params = {w[3].f, w[4].f};
        return xnn_define_binary(graph, found->value, &params, in, rest[0], out, 0);
    }
    if ((found = find(reductions, COUNT(reductions), name))) {
        const uint32_t flags = rest[0] ? XNN_FLAG_KEEP_DIMS : 0;
        return xnn_define_static_reduce(graph, found->value, count - 1, rest + 1, in, out, flags);
    }
    if (strcmp(name, "BATCH_MATMUL") == 0) {
        const uint32_t flags = rest[1] ? XNN_FLAG_TRANSPOSE_B : 0;
        return xnn_define_batch_matrix_multiply(graph, in, rest[0], out, flags);
    }
    if (strcmp(name, "RESIZE_BILINEAR") == 0) {
        const uint32_t flags = rest[2]   ? XNN_FLAG_ALIGN_CORNERS
                               : rest[3] ? 0
                                         : XNN_FLAG_TENSORFLOW_LEGACY_MODE;
        return xnn_define_static_resize_bilinear_2d(graph, rest[0], rest[1], in, out, flags);
    }
    if (strcmp(name, "PAD") == 0) {
        return xnn_define_static_constant_pad(graph, rest, rest + count / 2, 0, in, out, 0);
    }
    if (strcmp(name, "SLICE") == 0) {
        return xnn_define_static_slice(graph, count / 2, rest, rest + count / 2, in, out, 0);
    }
    if (strcmp(name, "CONCATENATION") == 0) return define_concatenation(out, w[1].i, count, rest);
    if (strcmp(name, "RESHAPE") == 0)
        return xnn_define_static_reshape(graph, count, rest, in, out, 0);
    if (strcmp(name, "SOFTMAX") == 0) return xnn_define_softmax(graph, in, out, 0);
    if (strcmp(name, "TRANSPOSE") == 0)
        return xnn_define_static_transpose(graph, count, rest, in, out, 0);
    return define_weighted(name, w);
}

// Mapped, as LiteRT maps a model.
static const char* mapped(const char* path) {
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) fail(path, errno);
    const char* start =
        mmap(NULL, lseek(descriptor, 0, SEEK_END), PROT_READ, MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED) fail(path, errno);
    close(descriptor);
    return start;
}

void load(const char* path, int threads) {
    file = mapped(path);
    header = (const void*)file;
    const size_t port_count = header->inputs + header->outputs;
    ports = allocate(port_count, sizeof *ports);
    CHECK(xnn_initialize, NULL);
    CHECK(xnn_create_subgraph, header->values, 0, &graph);
    const struct record* record = (const void*)(header + 1);
    for (size_t index = 0; index < header->records; ++index) {
        const enum xnn_status status = define(record);
        if (status != xnn_status_success) fail(record->name, status);
        record = (const void*)(record->words + record->length);
    }
    pthreadpool_t pool = threads > 1 ? pthreadpool_create(threads) : NULL;
    CHECK(xnn_create_runtime_v2, graph, pool, 0, &runtime);
    CHECK(xnn_delete_subgraph, graph);
    struct xnn_external_value* values = allocate(port_count, sizeof *values);
    for (size_t id = 0; id < port_count; ++id)
        values[id] = (struct xnn_external_value){id, ports[id].data};
    CHECK(xnn_reshape_runtime, runtime);
    CHECK(xnn_setup_runtime_v2, runtime, port_count, values);
}

struct buffer input(size_t index) {
    return index < header->inputs ? ports[index] : (struct buffer){NULL, 0};
}

struct buffer output(size_t index) {
    return index < header->outputs ? ports[header->inputs + index] : (struct buffer){NULL, 0};
}

void infer(void) { CHECK(xnn_invoke_runtime, runtime); }
