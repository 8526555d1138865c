// The functions of common.h, for a program without TFLite's interpreter, which has its own.

#include <tensorflow/lite/c/common.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <new>
#include <tuple>
#include <utility>

namespace {

template <typename Array>
size_t BytesOf(int size) {
    return sizeof(Array) + sizeof(Array::data[0]) * size;
}

template <typename Array>
Array* Create(int size) {
    auto* array = static_cast<Array*>(size < 0 ? nullptr : std::malloc(BytesOf<Array>(size)));
    if (array) array->size = size;
    return array;
}

template <typename Array>
Array* Duplicate(const Array* original) {
    Array* array = original ? Create<Array>(original->size) : nullptr;
    if (array) std::copy_n(original->data, original->size, array->data);
    return array;
}

template <typename T>
void Release(T*& memory) {
    std::free(const_cast<std::remove_const_t<T>*>(std::exchange(memory, nullptr)));
}

bool OwnsData(const TfLiteTensor& tensor) {
    return tensor.allocation_type == kTfLiteDynamic ||
           tensor.allocation_type == kTfLitePersistentRo;
}

VariantData* VariantIn(const TfLiteTensor& tensor) {
    const bool has_one = tensor.allocation_type == kTfLiteVariantObject;
    return static_cast<VariantData*>(has_one ? tensor.data.data : nullptr);
}

}  // namespace

size_t TfLiteIntArrayGetSizeInBytes(int size) { return BytesOf<TfLiteIntArray>(size); }
TfLiteIntArray* TfLiteIntArrayCreate(int size) { return Create<TfLiteIntArray>(size); }
TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array) { return Duplicate(array); }
void TfLiteIntArrayFree(TfLiteIntArray* array) { std::free(array); }

int TfLiteFloatArrayGetSizeInBytes(int size) { return BytesOf<TfLiteFloatArray>(size); }
TfLiteFloatArray* TfLiteFloatArrayCreate(int size) { return Create<TfLiteFloatArray>(size); }
TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* array) { return Duplicate(array); }
void TfLiteFloatArrayFree(TfLiteFloatArray* array) { std::free(array); }

int TfLiteIntArrayEqualsArray(const TfLiteIntArray* array, int size, const int values[]) {
    return array ? array->size == size && std::equal(values, values + size, array->data) : !size;
}

int TfLiteIntArrayEqual(const TfLiteIntArray* one, const TfLiteIntArray* other) {
    return one && other ? TfLiteIntArrayEqualsArray(one, other->size, other->data) : one == other;
}

const char* TfLiteTypeGetName(TfLiteType type) {
    static constexpr char kNames[][11] = {
        "NOTYPE",   "FLOAT32",   "INT32",  "UINT8",   "INT64",   "STRING",     "BOOL",
        "INT16",    "COMPLEX64", "INT8",   "FLOAT16", "FLOAT64", "COMPLEX128", "UINT64",
        "RESOURCE", "VARIANT",   "UINT32", "UINT16",  "INT4"};
    return static_cast<size_t>(type) < std::size(kNames) ? kNames[type] : "Unknown type";
}

void TfLiteTensorDataFree(TfLiteTensor* tensor) {
    delete VariantIn(*tensor);
    if (OwnsData(*tensor)) std::free(tensor->data.data);
    tensor->data.data = nullptr;
}

void TfLiteQuantizationFree(TfLiteQuantization* quantization) {
    const TfLiteQuantization old = std::exchange(*quantization, {});
    if (old.type != kTfLiteAffineQuantization) return;
    auto* affine = static_cast<TfLiteAffineQuantization*>(old.params);
    std::free(affine->scale);
    std::free(affine->zero_point);
    std::free(affine);
}

void TfLiteSparsityFree(TfLiteSparsity* sparsity) {
    if (!sparsity) return;
    for (int axis = 0; sparsity->dim_metadata && axis < sparsity->dim_metadata_size; ++axis) {
        const TfLiteDimensionMetadata& dimension = sparsity->dim_metadata[axis];
        if (dimension.format != kTfLiteDimSparseCSR) continue;
        std::free(dimension.array_segments);
        std::free(dimension.array_indices);
    }
    std::free(sparsity->dim_metadata);
    std::free(sparsity->block_map);
    std::free(sparsity->traversal_order);
    std::free(sparsity);
}

void TfLiteTensorFree(TfLiteTensor* tensor) {
    Release(tensor->dims);
    Release(tensor->dims_signature);
    TfLiteSparsityFree(std::exchange(tensor->sparsity, nullptr));
    TfLiteQuantizationFree(&tensor->quantization);
    TfLiteTensorDataFree(tensor);
}

void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims,
                       TfLiteQuantizationParams params, char* data, size_t bytes,
                       TfLiteAllocationType kind, const void* allocation, bool is_variable,
                       TfLiteTensor* tensor) {
    TfLiteTensor& it = *tensor;
    TfLiteTensorFree(&it);
    std::tie(it.type, it.name, it.dims, it.params) = std::tie(type, name, dims, params);
    std::tie(it.data.raw, it.bytes, it.allocation_type) = std::tie(data, bytes, kind);
    std::tie(it.allocation, it.is_variable) = std::tie(allocation, is_variable);
}

TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* from, TfLiteTensor* to) {
    if (!from || !to || from == to) return kTfLiteOk;
    if (from->bytes != to->bytes) return kTfLiteError;
    if (const VariantData* variant = VariantIn(*from)) {
        if (!VariantIn(*to)) TfLiteTensorDataFree(to);
        to->data.data = variant->CloneTo(VariantIn(*to));
        to->allocation_type = kTfLiteVariantObject;
    } else {
        std::copy_n(from->data.raw, from->bytes, to->data.raw);
    }
    std::free(std::exchange(to->dims, Duplicate(from->dims)));
    std::tie(to->type, to->delegate, to->buffer_handle, to->data_is_stale) =
        std::tie(from->type, from->delegate, from->buffer_handle, from->data_is_stale);
    return kTfLiteOk;
}

// Keeping the data is right whether or not the caller needs it.
TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor* tensor, bool) {
    return TfLiteTensorRealloc(bytes, tensor);
}

TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor) {
    if (!OwnsData(*tensor)) return kTfLiteOk;
    if (bytes > (tensor->data.data ? tensor->bytes : 0)) {
        void* const larger = std::realloc(tensor->data.data, bytes);
        if (!larger) return kTfLiteError;
        tensor->data.data = larger;
    }
    tensor->bytes = bytes;
    return kTfLiteOk;
}

namespace {

struct BuiltDelegate : TfLiteDelegate {
    explicit BuiltDelegate(const TfLiteOpaqueDelegateBuilder& given)
        : TfLiteDelegate{}, builder(given) {
        opaque_delegate_builder = &builder;
    }
    TfLiteOpaqueDelegateBuilder builder;
};

}  // namespace

TfLiteDelegate TfLiteDelegateCreate() { return {}; }

TfLiteOpaqueDelegate* TfLiteOpaqueDelegateCreate(const TfLiteOpaqueDelegateBuilder* builder) {
    return builder ? new (std::nothrow) BuiltDelegate(*builder) : nullptr;
}

void TfLiteOpaqueDelegateDelete(TfLiteOpaqueDelegate* delegate) {
    delete static_cast<BuiltDelegate*>(delegate);
}

void* TfLiteOpaqueDelegateGetData(const TfLiteOpaqueDelegate* delegate) {
    if (!delegate) return nullptr;
    const TfLiteOpaqueDelegateBuilder* builder = delegate->opaque_delegate_builder;
    return builder ? builder->data : delegate->data_;
}
