#include "model_file.hpp"

#include <tensorflow/lite/schema/schema_generated.h>
#include <tensorflow/lite/version.h>

#include "../model/network.hpp"
#include "invocation.hpp"

namespace armnn_deploy::c_api {
namespace {

using detail::Bytes;
using detail::CorruptModel;

template <typename T>
int SizeOf(const flatbuffers::Vector<T>* items) {
    return items ? static_cast<int>(items->size()) : 0;
}

template <typename T>
auto At(const flatbuffers::Vector<T>* items, int index) {
    if (index < 0 || index >= SizeOf(items)) throw CorruptModel();
    return items->Get(index);
}

std::string TextOf(const flatbuffers::String* text) { return text ? text->c_str() : ""; }

template <typename Array, typename T>
Array* CopyOf(const flatbuffers::Vector<T>* items, Array* (*create)(int)) {
    Array* array = Allocated(create(SizeOf(items)));
    for (int index = 0; index < array->size; ++index) array->data[index] = items->Get(index);
    return array;
}

void Describe(const tflite::Tensor& stored, Port& port) {
    port.tensor.dims_signature = CopyOf(stored.shape_signature(), TfLiteIntArrayCreate);
    port.is_stored_as_scalar = SizeOf(stored.shape()) == 0;
    const tflite::QuantizationParameters* steps = stored.quantization();
    if (!steps || SizeOf(steps->scale()) == 0) return;
    auto* affine = static_cast<TfLiteAffineQuantization*>(
        Allocated(std::calloc(1, sizeof(TfLiteAffineQuantization))));
    port.tensor.quantization = {kTfLiteAffineQuantization, affine};
    affine->scale = CopyOf(steps->scale(), TfLiteFloatArrayCreate);
    affine->zero_point = CopyOf(steps->zero_point(), TfLiteIntArrayCreate);
    affine->quantized_dimension = steps->quantized_dimension();
    if (affine->scale->size == 1 && affine->zero_point->size == 1) {
        port.tensor.params = {affine->scale->data[0], affine->zero_point->data[0]};
    }
}

void Describe(const tflite::SubGraph& graph, const flatbuffers::Vector<std::int32_t>* numbers,
              Ports& ports) {
    if (SizeOf(numbers) != ports.count) throw CorruptModel();
    for (int index = 0; index < ports.count; ++index) {
        ports.numbers[index] = numbers->Get(index);
        Describe(*At(graph.tensors(), ports.numbers[index]), ports.each[index]);
    }
}

Aliases AliasesOf(const flatbuffers::Vector<flatbuffers::Offset<tflite::TensorMap>>* stored) {
    Aliases aliases;
    for (int index = 0; index < SizeOf(stored); ++index) {
        aliases.emplace(TextOf(stored->Get(index)->name()), stored->Get(index)->tensor_index());
    }
    return aliases;
}

template <typename Read>
TfLiteModel* ModelFrom(const char* origin, Reporter reporter, Read read) {
    TfLiteModel* model = nullptr;
    reporter.Try([&] {
        Bytes file = read();
        flatbuffers::Verifier verifier(file.data(), file.size());
        if (tflite::VerifyModelBuffer(verifier)) {
            model = new TfLiteModel{std::move(file)};
        } else {
            reporter.Fail("%s is not a TFLite model, or is truncated or corrupt", origin);
        }
    });
    return model;
}

}  // namespace

void Describe(const TfLiteModel& model, TfLiteInterpreter& interpreter) {
    const tflite::Model& root = *tflite::GetModel(model.file.data());
    const tflite::SubGraph& graph = *At(root.subgraphs(), 0);
    Describe(graph, graph.inputs(), interpreter.inputs);
    Describe(graph, graph.outputs(), interpreter.outputs);
    interpreter.signatures = std::vector<Signature>(SizeOf(root.signature_defs()));
    for (int index = 0; index < SizeOf(root.signature_defs()); ++index) {
        const tflite::SignatureDef& stored = *root.signature_defs()->Get(index);
        Signature& signature = interpreter.signatures[index];
        signature.key = TextOf(stored.signature_key());
        signature.is_of_main_graph = stored.subgraph_index() == 0;
        signature.inputs = AliasesOf(stored.inputs());
        signature.outputs = AliasesOf(stored.outputs());
    }
}

}  // namespace armnn_deploy::c_api

using namespace armnn_deploy;

const char* TfLiteVersion() { return TFLITE_VERSION_STRING; }
int TfLiteSchemaVersion() { return TFLITE_SCHEMA_VERSION; }

TfLiteModel* TfLiteModelCreateWithErrorReporter(const void* data, size_t size,
                                                void (*callback)(void*, const char*, va_list),
                                                void* user_data) {
    return c_api::ModelFrom("the buffer", {callback, user_data}, [=] {
        const auto* first = static_cast<const std::uint8_t*>(data);
        return detail::Bytes(first, first + (first ? size : 0));
    });
}

TfLiteModel* TfLiteModelCreateFromFileWithErrorReporter(
    const char* path, void (*callback)(void*, const char*, va_list), void* user_data) {
    return c_api::ModelFrom(path, {callback, user_data}, [=] {
        if (!path) throw detail::InputError("the model's path is null");
        detail::Bytes embedded = detail::DeployedModel(path);
        return embedded.empty() ? detail::ReadFile(path) : std::move(embedded);
    });
}

TfLiteModel* TfLiteModelCreate(const void* data, size_t size) {
    return TfLiteModelCreateWithErrorReporter(data, size, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateFromFile(const char* path) {
    return TfLiteModelCreateFromFileWithErrorReporter(path, nullptr, nullptr);
}

void TfLiteModelDelete(TfLiteModel* model) { delete model; }
