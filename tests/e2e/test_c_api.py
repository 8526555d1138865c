"""TFLite's C API against LiteRT, through ctypes and the shared library of the host's SDK."""

import ctypes
import re
import subprocess

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from support.models import Net, random_inputs, reference_interpreter, reference_outputs
from support.tflite_binding import DTYPES, Binding, TensorStart
from support.tool import deploy

OK, ERROR, DELEGATE_ERROR = 0, 1, 2
LIBRARY = "lib/libtensorflowlite_c.so"


def two_of_each(dtype="float32"):
    """Its signature names the tensors otherwise, and in another order, than the graph."""
    net = Net(dtype, seed=1)
    image, extra = net.input(1, 6, 6, 3), net.input(1, 5)
    features = net.conv(image, 4)
    total = net.binary("ADD", net.dense(features, 5), extra)

    def aliases(**tensors):
        return [schema.TensorMapT(name, it.index) for name, it in tensors.items()]

    inputs, outputs = aliases(picture=image, offset=extra), aliases(z=total, a=features)
    net.model.signatureDefs = [schema.SignatureDefT(inputs, outputs, "serve")]
    return net.finish(total, features)


def with_scalars():
    net = Net()
    one, other = net.input(), net.input(1)
    return net.finish(net.unary("ABS", one), net.unary("ABS", other))


MODELS = {
    **{dtype: two_of_each(dtype) for dtype in ("float32", "int8", "uint8")},
    "scalars": with_scalars(),
}
MODEL = MODELS["float32"]
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host") / "sdk"
    summary = deploy("export", "--target", "host", "--out", folder).stdout
    assert "gives the same through the C API and the model class" in summary
    assert "warning" not in summary
    return folder


@pytest.fixture
def api(sdk):
    return Binding(sdk / LIBRARY)


def inputs_of(api, it):
    count = api.InterpreterGetInputTensorCount(it)
    return [api.InterpreterGetInputTensor(it, index) for index in range(count)]


def outputs_of(api, it):
    count = api.InterpreterGetOutputTensorCount(it)
    return [api.InterpreterGetOutputTensor(it, index) for index in range(count)]


def assert_close(actual, expected):
    allowed = 1e-4 if expected.dtype == np.float32 else 2
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(np.float32(actual), np.float32(expected), rtol=0, atol=allowed)


def assert_runs(api, it, model, seed=0):
    values = random_inputs(model, seed)
    assert [*map(api.write, inputs_of(api, it), values)] == [OK] * len(values)
    assert api.InterpreterInvoke(it) == OK
    for tensor, expected in zip(outputs_of(api, it), reference_outputs(model, values), strict=True):
        assert_close(api.read(tensor), expected)


def test_the_library_has_every_function_of_the_headers_and_hides_arm_nn(sdk, tmp_path):
    header, listing = sdk / "include/tensorflow/lite/c/c_api_experimental.h", tmp_path / "listing"
    flags = ["-fsyntax-only", "-aux-info", listing, f"-I{sdk}/include"]
    subprocess.run(["gcc", *flags, "-xc", header], check=True)
    declared = set(re.findall(r"extern .*?(TfLite\w+) \(", listing.read_text()))
    symbols = subprocess.check_output(["nm", "-DCj", "--defined-only", sdk / LIBRARY], text=True)
    exported = set(symbols.splitlines())
    assert "TfLiteInterpreterInvoke" in declared and declared - exported == set()
    assert [it for it in exported - declared if not it.startswith("armnn_deploy::")] == []


@each_model
def test_tensors_are_as_litert_describes_them(api, model):
    it, litert = api.interpreter(model), reference_interpreter(model)
    sides = [
        (inputs_of(api, it), api.InterpreterInputTensorIndices(it), litert.get_input_details()),
        (outputs_of(api, it), api.InterpreterOutputTensorIndices(it), litert.get_output_details()),
    ]
    for tensors, numbers, details in sides:
        assert numbers[: len(tensors)] == [detail["index"] for detail in details]
        for tensor, detail in zip(tensors, details, strict=True):
            like, steps = np.zeros(detail["shape"], detail["dtype"]), detail["quantization"]
            assert api.TensorName(tensor).decode() == detail["name"]
            assert DTYPES[api.TensorType(tensor)] == like.dtype
            assert (api.shape(tensor), api.TensorByteSize(tensor)) == ([*like.shape], like.nbytes)
            given = api.TensorQuantizationParams(tensor)
            assert (given.scale, given.zero_point) == steps
            assert api.InterpreterGetTensor(it, detail["index"]).value == tensor.value
    api.InterpreterDelete(it)


@each_model
def test_the_outputs_are_litert_s(api, model):
    it = api.interpreter(model, lambda options: api.InterpreterOptionsSetNumThreads(options, -1))
    assert api.InterpreterAllocateTensors(it) == OK
    for seed in range(3):
        assert_runs(api, it, model, seed)
    api.InterpreterDelete(it)
    assert api.errors == []


def test_a_signature_has_litert_s_names(api):
    it, litert = api.interpreter(MODEL), reference_interpreter(MODEL)
    assert api.InterpreterGetSignatureCount(it) == 1
    runner = api.InterpreterGetSignatureRunner(it, api.InterpreterGetSignatureKey(it, 0))
    names = {
        "inputs": [api.SignatureRunnerGetInputName(runner, at).decode() for at in (0, 1)],
        "outputs": [api.SignatureRunnerGetOutputName(runner, at).decode() for at in (0, 1)],
    }
    assert {"serve": names} == litert.get_signature_list()

    given = dict(zip(("picture", "offset"), random_inputs(MODEL), strict=True))
    for name, values in given.items():
        assert api.write(api.SignatureRunnerGetInputTensor(runner, name.encode()), values) == OK
    assert api.SignatureRunnerInvoke(runner) == OK
    for name, expected in litert.get_signature_runner()(**given).items():
        assert_close(api.read(api.SignatureRunnerGetOutputTensor(runner, name.encode())), expected)

    assert not api.SignatureRunnerGetInputTensor(runner, b"z")
    assert not api.InterpreterGetSignatureRunner(it, b"train")
    assert "'serve' has no 'z'" in api.errors[0] and "no signature 'train'" in api.errors[1]


def test_a_program_may_point_a_tensor_at_memory_of_its_own(api):
    it, values = api.interpreter(MODEL), random_inputs(MODEL)
    results = [np.zeros_like(each) for each in reference_outputs(MODEL, values)]
    tensors = (*inputs_of(api, it), *outputs_of(api, it))
    for tensor, array in zip(tensors, (*values, *results), strict=True):
        TensorStart.from_address(tensor.value).data = array.ctypes.data
    for _ in range(2):
        values[0] += 1
        assert api.InterpreterInvoke(it) == OK
        for actual, expected in zip(results, reference_outputs(MODEL, values), strict=True):
            assert_close(actual, expected)
    api.InterpreterDelete(it)


def test_only_a_resize_to_the_same_shape_succeeds(api):
    it = api.interpreter(MODEL)

    def resize(index, *shape):
        sizes = (ctypes.c_int * len(shape))(*shape)
        return api.InterpreterResizeInputTensor(it, index, sizes, len(shape))

    assert [resize(1, 1, 5), resize(1, 2, 5), resize(1, 5), resize(2, 1, 5)] == [OK, *[ERROR] * 3]
    assert "input 't1' cannot be resized from [1,5] to [2,5]" in api.errors[0]
    assert "--input-shape" in api.errors[1] and "no such input" in api.errors[2]
    assert_runs(api, it, MODEL)


@pytest.mark.parametrize(
    ("call", "arguments", "reason"),
    [
        ("AddDelegate", [None], "delegates are not supported"),
        ("SetUseNNAPI", [True], "delegates are not supported"),
        ("AddCustomOp", [b"Mine", None, 1, 1], "own_operators"),
        ("AddBuiltinOp", [0, None, 1, 1], "own_operators"),
        ("AddRegistrationExternal", [None], "own_operators"),
    ],
)
def test_an_option_that_cannot_be_honoured_fails_the_interpreter(api, call, arguments, reason):
    ask = getattr(api, f"InterpreterOptions{call}")
    assert not api.interpreter(MODEL, lambda options: ask(options, *arguments))
    (error,) = api.errors
    assert reason in error


def test_a_refused_call_leaves_the_interpreter_usable(api):
    def cancellable(options):
        assert api.InterpreterOptionsEnableCancellation(options, True) == ERROR

    it = api.interpreter(MODEL, cancellable)
    assert api.InterpreterCancel(it) == ERROR
    assert api.InterpreterModifyGraphWithDelegate(it, None) == DELEGATE_ERROR
    assert not api.InterpreterGetTensor(it, 2)
    reasons = ("cancellation", "cancellation", "delegates", "tensor 2 is no input or output")
    for reason, error in zip(reasons, api.errors, strict=True):
        assert reason in error

    assert [api.InterpreterGetInputTensor(it, index).value for index in (-1, 2)] == [None] * 2
    assert api.write(inputs_of(api, it)[1], np.zeros(6, np.float32)) == ERROR
    assert_runs(api, it, MODEL)


def test_a_model_that_cannot_be_loaded_is_null_with_a_reason(api, tmp_path):
    for content in (b"", b"no model", MODEL[: len(MODEL) // 2]):
        assert not api.model(content)
        assert "is not a TFLite model" in api.errors.pop()
    absent = bytes(tmp_path / "100%s.tflite")
    assert not api.ModelCreateFromFileWithErrorReporter(absent, api.reporter, None)
    assert api.errors.pop() == f"cannot read {absent.decode()}: No such file or directory"

    net = Net()
    x = net.input(1, 4)
    assert not api.interpreter(net.finish(net.op("CUSTOM", [x], net.like(x), custom="Mine")))
    assert "CUSTOM" in api.errors.pop()


def test_without_a_reporter_the_reason_goes_to_stderr(api, capfd):
    assert not api.InterpreterCreate(None, None)
    assert capfd.readouterr().err == "ERROR: the model is null\n"
