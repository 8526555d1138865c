import math
import struct
from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.model import tflite, tflite_rules
from armnn_deploy.model.litert import in_floats
from armnn_deploy.model.rewrites.editor import Editor
from armnn_deploy.model.rewrites.table import Rewritten, for_armnn, for_reference, for_tflite
from armnn_deploy.model.rewrites.whole_model import with_distinct_outputs, without_idle_subgraphs
from support.models import TYPES, Net, options, random_inputs, reference_outputs
from support.modern import Net16x8

seeds = pytest.mark.parametrize("seed", range(6))
for_both = pytest.mark.parametrize("rewrite", [for_armnn, for_tflite])


def parsed(model):
    return tflite.parse(model, "model")


def rewritten(model, rewrite=for_armnn):
    graph = parsed(model)
    editor = Editor(graph)
    results = [rewrite(editor, op) for op in graph.operators]
    assert any(result.reasons for result in results)
    for op, result in zip(graph.operators, results, strict=True):
        assert {each.index for each in result.operators} == {op.index}
    assert tuple(editor.tensors[: len(graph.tensors)]) == graph.tensors
    assert len({tensor.name for tensor in editor.tensors}) == len(editor.tensors)
    new = tflite.serialize(editor.finished([op for each in results for op in each.operators]))
    if rewrite is for_armnn:
        assert not tflite_rules.review(parsed(new), ())
    return new


def names(model):
    return [op.name for op in parsed(model).operators]


def assert_agree(model, new, steps=0):
    inputs = random_inputs(model)
    pairs = zip(reference_outputs(new, inputs), reference_outputs(model, inputs), strict=True)
    for (actual, expected), number in zip(pairs, parsed(new).outputs, strict=True):
        assert actual.shape == expected.shape == parsed(new).tensors[number].shape
        assert actual.dtype == expected.dtype
        allowed = 1e-5 if actual.dtype.kind == "f" else steps
        np.testing.assert_allclose(actual * 1.0, expected * 1.0, rtol=0, atol=allowed)


def unpacked(model):
    graph = parsed(model)
    weights = {n: in_floats(t) for n, t in graph.used.items() if t.quantized}
    return tflite.serialize(graph.with_tensors(weights))


def sizes(net, count, least=1, most=5):
    return net.random.integers(least, most, count, endpoint=True).tolist()


def eight_bit_weights(net, shape, axis=None):
    scale = net.random.uniform(0.002, 0.004, None if axis is None else shape[axis])
    values = net.random.integers(-127, 128, shape)
    return net.tensor(shape, "int8", (scale, 0), data=values, axis=axis or 0)


def gelu_model(shape, approximate, dtype="float32"):
    net = Net(dtype)
    settings = options("Gelu", approximate=approximate)
    return net.finish(net.op("GELU", [net.input(*shape)], net.tensor(shape), settings))


@pytest.mark.parametrize("approximate", [False, True])
def test_gelu_is_close_at_every_size(approximate):
    ends = np.logspace(-20, 20, 2000)
    x = np.float32([*np.linspace(-16, 16, 7999), 0, *ends, *-ends]).reshape(2, 1000, 6)
    model = gelu_model(x.shape, approximate)
    (actual,), (expected,) = (reference_outputs(each, [x]) for each in (rewritten(model), model))
    if approximate:  # LiteRT's 1 + tanh cancels below zero
        np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=2e-6)
    else:
        share = 1.5e-4 + 1.1e-5 * x.clip(-8, 0) ** 2
        assert (abs(actual - expected) <= share * abs(expected) + 1e-15 * (x < -8)).all()


@pytest.mark.parametrize("shape", [(), (1,), (7,)])
def test_gelu_of_few_axes(shape):
    model = gelu_model(shape, approximate=True)
    assert "RESHAPE" not in names(rewritten(model))
    assert_agree(model, rewritten(model))


def test_what_has_no_fast_equivalent_is_left_alone():
    net = Net("int8")
    graph = parsed(net.finish(net.conv(net.input(1, 4, 4, 3), 2)))
    for rewrite in (for_armnn, for_tflite):
        assert rewrite(Editor(graph), *graph.operators) == Rewritten(graph.operators, ())
    for rewrite in (for_reference, with_distinct_outputs, without_idle_subgraphs):
        assert rewrite(graph) is graph


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("approximate", [False, True])
def test_quantised_gelu_is_computed_in_float(dtype, approximate):
    model = gelu_model((8, 300), approximate, dtype)
    new = rewritten(model)
    assert (names(new)[0], names(new)[-1]) == ("DEQUANTIZE", "QUANTIZE")
    assert_agree(model, new, steps=1)


@pytest.mark.parametrize(
    "layer",
    [
        lambda n, x: n.conv(x, 5, activation="RELU6"),
        lambda n, x: n.conv(x, 5, per_channel=False),
        lambda n, x: n.depthwise(x, 2),
        lambda n, x: n.dense(x, 7, bias=False),
        lambda n, x: n.pool(x, "AVERAGE", 3),
        lambda n, x: n.binary("ADD", x, n.constant(4)),
        lambda n, x: n.binary("MUL", x, x),
        lambda n, x: n.mean(x),
    ],
)
def test_16_bit_layers_are_computed_in_float(layer):
    net = Net16x8("int16")
    model = net.finish(layer(net, net.input(1, 6, 6, 4)))
    new = rewritten(model)
    assert names(new)[-2:] == [*names(model), "QUANTIZE"]
    # LiteRT would round the inputs of a float layer with int8 weights, and Arm NN does not.
    graph = parsed(new)
    weights = {n: in_floats(t) for n, t in graph.used.items() if t.dtype == "int8"}
    assert_agree(model, tflite.serialize(graph.with_tensors(weights)), steps=1)


@seeds
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", ["RELU_N1_TO_1", "RELU_0_TO_1"])
def test_bounded_relus(name, dtype, seed):
    net = Net(dtype, seed)
    x = net.input(*sizes(net, seed % 3), 200, quantization=net.quantization(0.004 * (1 + seed)))
    model = net.finish(net.op(name, [x], net.tensor(x.shape) if seed % 2 else net.like(x)))
    assert_agree(model, rewritten(model))


@seeds
@pytest.mark.parametrize("dtype", TYPES)
def test_a_fused_bounded_relu(dtype, seed):
    net = Net(dtype, seed)
    x = net.conv(net.input(1, *sizes(net, 3, 3)), 4, activation="RELU_N1_TO_1")
    model = net.finish(x, net.binary("SUB", x, net.constant(4), "RELU_N1_TO_1"))
    assert_agree(model, rewritten(model))


def test_a_fused_bound_that_the_range_already_keeps_costs_nothing():
    net = Net("int8")
    x = net.input(1, 9, 9, 3, quantization=(1 / 128, 0))
    model = net.finish(net.pool(x, activation="RELU_N1_TO_1"))
    assert names(rewritten(model)) == ["MAX_POOL_2D"]
    assert_agree(model, rewritten(model))


def grouped_model(net, groups, depth, weights=None, **how):
    x = net.input(*sizes(net, 1, 1, 2), *sizes(net, 2, 5, 7), groups * depth)
    one_group = replace(x, shape=(*x.shape[:3], depth))
    kernel, stride = tuple(sizes(net, 2, 1, 3)), tuple(sizes(net, 2, 1, 2))
    channels = groups * sizes(net, 1, 1, 3)[0]
    y = net.conv(one_group, channels, kernel, stride, (2, 1), activation="RELU6", **how)
    if weights:
        net.graph.operators[0].inputs[1] = weights(net, (channels, *kernel, depth), 0).index
    return net.finish(y)


@pytest.mark.parametrize(("groups", "depth"), [(6, 1), (3, 2), (12, 4), (2, 17), (5, 16)])
@pytest.mark.parametrize("kind", [*TYPES, "per-tensor", "hybrid"])
def test_grouped_convolutions(kind, groups, depth):
    net = Net({"per-tensor": "int8", "hybrid": "float32"}.get(kind, kind), groups)
    weights = eight_bit_weights if kind == "hybrid" else None
    model = grouped_model(net, groups, depth, weights, per_channel=kind != "per-tensor")
    new = rewritten(model)
    assert (names(new) == ["DEPTHWISE_CONV_2D"]) == (depth == 1)
    assert_agree(*(map(unpacked, (model, new)) if kind == "hybrid" else (model, new)))


def four_bit_weights(net, shape, axis):
    count = math.prod(shape)
    packed = net.random.integers(-128, 128, (count + 1) // 2)
    scales = net.random.uniform(0.02, 0.04, shape[axis])
    weights = net.tensor(shape, "int8", (scales, 0), data=packed, axis=axis)
    net.graph.tensors[weights.index].type = schema.TensorType.INT4
    return weights


@seeds
@for_both
def test_four_bit_weights_of_a_grouped_convolution(rewrite, seed):
    model = grouped_model(Net("int8", seed), 3, 1 + 4 * seed, four_bit_weights)
    new = rewritten(model, rewrite)
    assert "int4" not in {tensor.dtype for tensor in parsed(new).tensors}
    assert_agree(model, new)


def test_two_bit_weights():
    net = Net("int8")
    x = net.input(2, 8)
    weights = net.tensor((3, 8), "int8", (0.2, 0), data=net.random.integers(-128, 128, 6))
    net.graph.tensors[weights.index].type = schema.TensorType.INT2
    y = net.op("FULLY_CONNECTED", [x, weights], net.tensor((2, 3)), options("FullyConnected"))
    assert_agree(net.finish(y), rewritten(net.finish(y)))


def sparse_weights(net, rows, columns, block):
    """Compressed rows, of blocks that are `block` columns wide."""
    kept = net.random.random((rows, columns // block)) < 0.5
    kept[0, 0] = True
    level = schema.DimensionMetadataT
    compressed = level(
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=schema.Int32VectorT([0, *kept.sum(1).cumsum()]),
        arrayIndicesType=schema.SparseIndexVector.Uint8Vector,
        arrayIndices=schema.Uint8VectorT(kept.nonzero()[1].tolist()),
    )
    sparsity = schema.SparsityParametersT([0, 1], None, [level(denseSize=rows), compressed])
    if block > 1:
        sparsity.traversalOrder, sparsity.blockMap = [0, 1, 2], [1]
        sparsity.dimMetadata.append(level(denseSize=block))
    values = net.random.normal(0, 0.3, kept.sum() * block)
    return net.tensor((rows, columns), data=values, sparsity=sparsity)


def dense_layer(net, weights):
    rows, columns = weights.shape
    inputs = [net.input(2, columns), weights, net.constant(rows)]
    return net.op("FULLY_CONNECTED", inputs, net.tensor((2, rows)), options("FullyConnected"))


@seeds
@for_both
def test_sparse_weights(rewrite, seed):
    net = Net(seed=seed)
    rows, blocks = sizes(net, 2, 2, 9)
    model = net.finish(dense_layer(net, sparse_weights(net, rows, 4 * blocks, 4 ** (seed % 2))))
    new = rewritten(model, rewrite)
    assert not any(tensor.source.sparsity for tensor in parsed(new).tensors)
    assert_agree(model, new)


def test_damaged_sparse_weights_are_left_for_litert_to_refuse():
    net = Net()
    weights = sparse_weights(net, 3, 8, 1)
    net.graph.tensors[weights.index].sparsity.dimMetadata[1].arrayIndices.values[0] = 200
    graph = parsed(net.finish(dense_layer(net, weights)))
    assert not for_armnn(Editor(graph), *graph.operators).reasons


@seeds
@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_mediapipes_transposed_convolution_is_what_xnnpack_computes(padding, seed):
    net = Net(seed=seed)
    x, strides, kernel = net.input(1, *sizes(net, 3)), sizes(net, 2, 1, 2), sizes(net, 2, 2, 4)
    pixels = [
        size * stride + (reach - stride) * (padding == "VALID")
        for size, stride, reach in zip(x.shape[1:3], strides, kernel, strict=True)
    ]
    inputs = [x, *net.weights(x, (3, *kernel, x.shape[3]), 0)]
    y = net.op("CUSTOM", inputs, net.tensor((1, *pixels, 3)), custom="Convolution2DTransposeBias")
    stored = struct.pack("<3i", 1 + (padding == "VALID"), *reversed(strides))
    net.graph.operators[0].customOptions = list(stored)
    model = net.finish(y)

    plain = tflite.serialize(for_reference(parsed(model)))
    assert plain == rewritten(model) == rewritten(model, for_tflite)
    (values,) = random_inputs(plain)
    xnnpack = Interpreter(model_content=model)
    xnnpack.allocate_tensors()
    xnnpack.set_tensor(x.index, values)
    xnnpack.invoke()
    (actual,) = reference_outputs(plain, [values])
    np.testing.assert_allclose(actual, xnnpack.get_tensor(y.index), atol=1e-5)
    assert (
        for_reference(replace(parsed(plain), others=(parsed(model),))).others[0].operators[0].name
        == "TRANSPOSE_CONV"
    )


def product_model(net, batches, right, seed):
    adj_x, adj_y = bool(seed & 1), bool(seed & 2)
    rows, depth, columns = sizes(net, 3, 2, 6)
    a = net.input(*batches[0], *((depth, rows) if adj_x else (rows, depth)))
    b = right(*batches[1], *((columns, depth) if adj_y else (depth, columns)))
    y = net.tensor((*np.broadcast_shapes(*batches), rows, columns), None, net.quantization(0.2))
    settings = options("BatchMatMul", adjX=adj_x, adjY=adj_y)
    return net.finish(net.op("BATCH_MATMUL", [a, b], y, settings))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("batches", [((), ()), ((2, 3), ()), ((3,), (1, 1))])
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_product_with_weights(dtype, batches, seed):
    net = Net(dtype, seed)
    model = product_model(net, batches, net.constant, seed)
    assert names(rewritten(model))[-1] == "FULLY_CONNECTED"
    assert_agree(model, rewritten(model), steps=1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("batches", [((2, 3), ()), ((), (3,)), ((2, 1), (3,)), ((3,), (1, 3))])
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_product_of_unequal_batches(dtype, batches, seed):
    net = Net(dtype, seed)
    model = product_model(net, batches, net.input, seed)
    graph = parsed(rewritten(model))
    (product,) = (op for op in graph.operators if op.name == "BATCH_MATMUL")
    assert len({graph.tensors[number].shape[:-2] for number in product.inputs}) == 1
    assert_agree(model, rewritten(model))


@seeds
@pytest.mark.parametrize("name", ["GREATER", "LESS_EQUAL"])
def test_a_comparison_of_unequal_ranks(name, seed):
    net = Net(TYPES[seed % 3], seed)
    shape = sizes(net, 3, 2)
    operands = [net.input(*shape), (net.input, net.constant)[seed % 2](*shape[1 + seed // 2 :])]
    model = net.finish(net.op(name, operands[:: 1 if seed % 3 else -1], net.tensor(shape, "bool")))
    graph = parsed(rewritten(model))
    assert {len(graph.tensors[number].shape) for number in graph.operators[-1].inputs} == {3}
    assert_agree(model, rewritten(model))


@pytest.mark.parametrize("kept", range(16))
@pytest.mark.parametrize("dtype", [*TYPES, "int32"])
def test_broadcast_to(dtype, kept):
    net = Net(dtype, kept)
    target = sizes(net, 4, 2, 4)
    shape = [size if kept >> axis & 1 else 1 for axis, size in enumerate(target)]
    x = net.input(*shape[shape[0] == 1 :])
    y = net.op("BROADCAST_TO", [x, net.integers(target)], net.like(x, target))
    net.model.operatorCodes[0].version = 2
    assert_agree(net.finish(y), rewritten(net.finish(y)))


@pytest.mark.parametrize("count", [2, 3, 5])
def test_add_n(count):
    net = Net(seed=count)
    shape = sizes(net, 3)
    terms = [net.constant(*shape), *(net.input(*shape) for _ in range(count - 1))]
    model = net.finish(net.op("ADD_N", terms, net.tensor(shape), options("AddN")))
    assert_agree(model, rewritten(model))


def hybrid_dense(net):
    return dense_layer(net, eight_bit_weights(net, sizes(net, 2, 2, 9), 0))


def hybrid_svdf(net):
    units, depth, memory = sizes(net, 3, 2)
    weights = [eight_bit_weights(net, (units, size)) for size in (depth, memory)]
    state = net.tensor((1, units * memory), isVariable=True)
    inputs = [net.input(1, depth), *weights, net.constant(units), state]
    return net.op("SVDF", inputs, net.tensor((1, units)), options("SVDF", rank=1))


def hybrid_rnn(net):
    units, depth = sizes(net, 2, 2)
    weights = [eight_bit_weights(net, (units, size)) for size in (depth, units)]
    state = net.tensor((1, units), isVariable=True)
    inputs = [net.input(1, depth), *weights, net.constant(units), state]
    return net.op("RNN", inputs, net.tensor((1, units)), options("RNN"))


def hybrid_lookup(net):
    inputs = [net.integers([2, 0]), eight_bit_weights(net, (3, 4), 0)]
    return net.op("EMBEDDING_LOOKUP", inputs, net.tensor((2, 4)))


@seeds
@pytest.mark.parametrize("layer", [hybrid_dense, hybrid_svdf, hybrid_rnn, hybrid_lookup])
def test_hybrid_weights_stay_small_and_count_as_floats(layer, seed):
    net = Net(seed=seed)
    model = net.finish(layer(net))
    new = rewritten(model, for_tflite)
    assert names(new)[0] == "DEQUANTIZE"
    assert_agree(unpacked(model), new)


def test_a_newer_version_is_lowered_unless_the_old_kernel_would_misread_it():
    net = Net()
    y = hybrid_dense(net)
    net.model.operatorCodes[0].version = 12
    model = net.finish(y)
    new = rewritten(model, for_tflite)
    newest = interpreter_support().kernels["FULLY_CONNECTED"].newest_version
    assert [op.code.version for op in parsed(new).operators] == [1, newest]
    assert_agree(unpacked(model), new)

    net.graph.tensors[0].quantization = schema.QuantizationParametersT(
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=schema.BlockwiseQuantizationT(blockSize=32),
    )
    graph = parsed(net.finish(y))
    assert not for_tflite(Editor(graph), *graph.operators).reasons


@pytest.mark.parametrize(("depth", "operands"), [(500, 2), (2000, 3)])
def test_sums_of_16_bit_values_get_a_wide_bias_if_they_can_overflow(depth, operands):
    net = Net("int16")
    inputs = [net.input(2, depth), eight_bit_weights(net, (3, depth), 0)]
    settings = options("FullyConnected", quantizedBiasType=schema.TensorType.INT64)
    y = net.op("FULLY_CONNECTED", inputs, net.tensor((2, 3), None, (0.01, 0)), settings)
    net.model.operatorCodes[0].version = 11
    new = rewritten(net.finish(y), for_tflite)
    assert len(parsed(new).operators[0].inputs) == operands
    assert_agree(net.finish(y), new)


def test_a_custom_operator_keeps_its_options_through_a_file():
    graph = parsed(gelu_model((3,), False))
    editor = Editor(graph)
    made = editor.custom(*graph.operators, "Mine", graph.inputs, graph.outputs, b"\0\xffabc")
    (op,) = parsed(tflite.serialize(editor.finished([made]))).operators
    assert (op.name, op.custom, bytes(op.source.customOptions)) == ("Mine", True, b"\0\xffabc")


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("signature", [(), (2, 3), (-1, 3), (-1, -1)])
def test_outputs_become_distinct(signature, dtype):
    net = Net(dtype)
    x = net.input(*(2, 3)[: len(signature)], shapeSignature=signature)
    y = net.unary("RELU", x)
    model = net.finish(y, x, y, net.constant(4), y)
    old, new = parsed(model), with_distinct_outputs(parsed(model))
    assert len({*new.outputs}) == 5
    assert [new.producers[number].index for number in new.outputs] == [0, -1, 0, -1, 0]
    written = parsed(tflite.serialize(new))
    assert [written.tensors[n].name for n in written.outputs] == [
        old.tensors[n].name for n in old.outputs
    ]
    assert_agree(model, tflite.serialize(new))


@pytest.mark.parametrize("condition", [False, True])
def test_idle_subgraphs_go_and_calls_follow(condition):
    def branching(then, otherwise):
        net = Net()
        x = net.input(5)
        settings = options("If", thenSubgraphIndex=then, elseSubgraphIndex=otherwise)
        choice = net.tensor((1,), "bool", data=[condition])
        for _ in range(6):  # so that the numbers are in range
            net.subgraph(lambda _, y: [y], x)
        graph = parsed(net.finish(net.op("IF", [choice, x], net.like(x), settings)))
        return replace(graph, others=())

    def computing(name):
        net = Net()
        return parsed(net.finish(net.unary(name, net.input(5))))

    others = [branching(2, 2), computing("ABS"), computing("NEG"), branching(6, 3)]
    graph = replace(branching(4, 3), others=(*others, computing("COS"), computing("TANH")))
    model = tflite.serialize(graph)
    lean = without_idle_subgraphs(graph)
    assert [each.operators[0].name for each in lean.others] == ["NEG", "IF", "TANH"]
    assert tflite.serialize(graph) == model
    assert_agree(model, tflite.serialize(lean))
