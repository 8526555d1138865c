#include "invocation.hpp"

#include "model_file.hpp"

using namespace armnn_deploy;
using Interpreter = TfLiteInterpreter;

namespace {

std::string ShapeText(const int* shape, int rank) {
    std::string text = "[";
    for (int axis = 0; axis < rank; ++axis) {
        text.append(axis ? "," : "").append(std::to_string(shape[axis]));
    }
    return text.append("]");
}

const char* ObjectionTo(const TfLiteModel* model, const TfLiteInterpreterOptions& options) {
    if (!model) return "the model is null";
    if (options.has_delegate || options.uses_nnapi) return c_api::kNoDelegates;
    return options.has_own_kernel ? c_api::kNoKernels : nullptr;
}

}  // namespace

Interpreter::TfLiteInterpreter(const TfLiteModel& file, const TfLiteInterpreterOptions& options)
    : reporter(options.reporter),
      model(Model::FromMemory(file.file.data(), file.file.size(), options.threads)),
      inputs(model.InputCount()),
      outputs(model.OutputCount()) {
    c_api::Describe(file, *this);
    for (int at = 0; at < inputs.count; ++at) inputs.each[at].Show(model.Input(at));
    for (int at = 0; at < outputs.count; ++at) outputs.each[at].Show(model.Output(at));
}

TfLiteStatus Interpreter::Resize(const TfLiteTensor* input, const int* shape, int rank) const {
    if (!input) return reporter.Fail("the model has no such input to resize");
    if (rank < 0 || (rank > 0 && !shape)) return reporter.Fail("that is no shape to resize to");
    if (TfLiteIntArrayEqualsArray(input->dims, rank, shape)) return kTfLiteOk;
    reporter.Try([&] {
        reporter.Fail(
            "input '%s' cannot be resized from %s to %s: shapes are fixed when a model is built. "
            "Give it with --input-shape (or in `input_shapes`), and load the file in models/.",
            input->name, ShapeText(input->dims->data, input->dims->size).c_str(),
            ShapeText(shape, rank).c_str());
    });
    return kTfLiteError;
}

Interpreter* TfLiteInterpreterCreate(const TfLiteModel* model,
                                     const TfLiteInterpreterOptions* given) {
    const TfLiteInterpreterOptions options = given ? *given : TfLiteInterpreterOptions{};
    Interpreter* made = nullptr;
    if (const char* objection = ObjectionTo(model, options)) {
        options.reporter.Fail("%s", objection);
    } else {
        options.reporter.Try([&] { made = new Interpreter(*model, options); });
    }
    return made;
}

void TfLiteInterpreterDelete(Interpreter* self) { delete self; }

// They have been since the interpreter was made, and no shape can change.
TfLiteStatus TfLiteInterpreterAllocateTensors(Interpreter* self) {
    return self ? kTfLiteOk : kTfLiteError;
}

TfLiteStatus TfLiteInterpreterInvoke(Interpreter* self) {
    return self->reporter.Try([=] {
        for (int at = 0; at < self->inputs.count; ++at) self->inputs.each[at].BeforeRun();
        self->model.Run();
        for (int at = 0; at < self->inputs.count; ++at) self->inputs.each[at].AfterRun(false);
        for (int at = 0; at < self->outputs.count; ++at) self->outputs.each[at].AfterRun(true);
    });
}

TfLiteStatus TfLiteInterpreterResetVariableTensors(Interpreter* self) {
    return self->reporter.Try([=] { self->model.Reset(); });
}

TfLiteStatus TfLiteInterpreterResizeInputTensor(Interpreter* self, int32_t index, const int* shape,
                                                int32_t rank) {
    return self->Resize(self->inputs.At(index), shape, rank);
}

TfLiteStatus TfLiteInterpreterCancel(const Interpreter* self) {
    return self->reporter.Fail("%s", c_api::kNoCancelling);
}

TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const Interpreter* self, TfLiteDelegate*) {
    self->reporter.Fail("%s", c_api::kNoDelegates);
    return kTfLiteDelegateError;  // which tells the caller that the interpreter is still usable
}

int32_t TfLiteInterpreterGetInputTensorCount(const Interpreter* self) { return self->inputs.count; }

int32_t TfLiteInterpreterGetOutputTensorCount(const Interpreter* self) {
    return self->outputs.count;
}

TfLiteTensor* TfLiteInterpreterGetInputTensor(const Interpreter* self, int32_t index) {
    return self->inputs.At(index);
}

const TfLiteTensor* TfLiteInterpreterGetOutputTensor(const Interpreter* self, int32_t index) {
    return self->outputs.At(index);
}

const int* TfLiteInterpreterInputTensorIndices(const Interpreter* self) {
    return self->inputs.numbers.get();
}

const int* TfLiteInterpreterOutputTensorIndices(const Interpreter* self) {
    return self->outputs.numbers.get();
}

int32_t TfLiteInterpreterGetInputTensorIndex(const Interpreter* self, int32_t index) {
    return self->inputs.NumberAt(index);
}

int32_t TfLiteInterpreterGetOutputTensorIndex(const Interpreter* self, int32_t index) {
    return self->outputs.NumberAt(index);
}

TfLiteTensor* TfLiteInterpreterGetTensor(const Interpreter* self, int number) {
    TfLiteTensor* tensor = self->inputs.Numbered(number);
    if (!tensor) tensor = self->outputs.Numbered(number);
    if (!tensor) self->reporter.Fail("tensor %d is no input or output, so it is not kept", number);
    return tensor;
}
