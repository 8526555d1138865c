#include "ports.hpp"

#include <tensorflow/lite/c/c_api.h>

#include <algorithm>
#include <cstring>

namespace armnn_deploy::c_api {
namespace {

TfLiteStatus Copy(void* to, const void* from, std::size_t bytes) {
    if (bytes == 0) return kTfLiteOk;
    if (!to || !from) return kTfLiteError;
    std::memmove(to, from, bytes);
    return kTfLiteOk;
}

}  // namespace

void Port::Show(Tensor view) {
    view_ = view;
    tensor.type = static_cast<TfLiteType>(view.Type());
    tensor.name = view.Name().c_str();
    tensor.allocation_type = kTfLiteArenaRw;
    tensor.buffer_handle = kTfLiteNullBufferHandle;
    Follow();
}

// TFLite works on whatever memory a program puts in `data`, and programs use that to spare a copy.
void Port::BeforeRun() {
    if (IsRedirected()) Copy(view_->RawData(), tensor.data.data, view_->Bytes());
}

void Port::AfterRun(bool is_output) {
    void* const callers = tensor.data.data;
    const bool stays_there = IsRedirected() && tensor.bytes == view_->Bytes();
    Follow();
    if (!stays_there) return;
    if (is_output) Copy(callers, shown_data_, tensor.bytes);
    tensor.data.data = callers;
}

void Port::Follow() {
    const std::vector<unsigned>& shape = view_->Shape();
    // Arm NN's parser gives a scalar one dimension.
    const bool is_scalar = is_stored_as_scalar && shape.size() == 1 && shape[0] == 1;
    const int rank = is_scalar ? 0 : static_cast<int>(shape.size());
    if (!tensor.dims || tensor.dims->size != rank) {
        TfLiteIntArray* const dims = Allocated(TfLiteIntArrayCreate(rank));
        TfLiteIntArrayFree(tensor.dims);
        tensor.dims = dims;
    }
    std::copy_n(shape.begin(), rank, tensor.dims->data);
    tensor.data.data = shown_data_ = view_->RawData();
    tensor.bytes = view_->Bytes();
}

Ports::Ports(std::size_t size)
    : count(static_cast<int>(size)), each(new Port[size]), numbers(new int[size]) {}

TfLiteTensor* Ports::At(int index) const {
    return index >= 0 && index < count ? &each[index].tensor : nullptr;
}

TfLiteTensor* Ports::Numbered(int number) const {
    const int* first = numbers.get();
    return At(static_cast<int>(std::find(first, first + count, number) - first));
}

}  // namespace armnn_deploy::c_api

using armnn_deploy::c_api::Copy;

// An index that is out of range gives a null tensor, so each of these takes one.

TfLiteType TfLiteTensorType(const TfLiteTensor* tensor) {
    return tensor ? tensor->type : kTfLiteNoType;
}

int32_t TfLiteTensorNumDims(const TfLiteTensor* tensor) {
    return tensor && tensor->dims ? tensor->dims->size : -1;
}

int32_t TfLiteTensorDim(const TfLiteTensor* tensor, int32_t axis) {
    return axis >= 0 && axis < TfLiteTensorNumDims(tensor) ? tensor->dims->data[axis] : -1;
}

size_t TfLiteTensorByteSize(const TfLiteTensor* tensor) { return tensor ? tensor->bytes : 0; }

void* TfLiteTensorData(const TfLiteTensor* tensor) { return tensor ? tensor->data.data : nullptr; }

const char* TfLiteTensorName(const TfLiteTensor* tensor) { return tensor ? tensor->name : nullptr; }

TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor* tensor) {
    return tensor ? tensor->params : TfLiteQuantizationParams{};
}

TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor* tensor, const void* values, size_t bytes) {
    return tensor && tensor->bytes == bytes ? Copy(tensor->data.data, values, bytes) : kTfLiteError;
}

TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor* tensor, void* values, size_t bytes) {
    return tensor && tensor->bytes == bytes ? Copy(values, tensor->data.data, bytes) : kTfLiteError;
}
