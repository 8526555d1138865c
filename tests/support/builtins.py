"""One tiny, typical model for each builtin operator of the pinned schema that LiteRT runs."""

from functools import partial

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from support.converter import converted
from support.models import Net, options
from support.operators import FLOAT_OPERATORS, IMAGE, OPERATORS

NOT_RUN_BY_LITERT = {
    "CALL": "never had a kernel",
    "CONCAT_EMBEDDINGS": "never had a kernel",
    "DELEGATE": "stands for a delegate's share, in memory only",
    "PLACEHOLDER_FOR_GREATER_OP_CODES": "says that the code is in another field",
}

_ROWS = 64  # every generated index is below this
_MATRIX = (3, 20)
_TANH = {"fusedActivationFunction": schema.ActivationFunctionType.TANH}
_STRIDES = {"strideD": 1, "strideH": 2, "strideW": 2}
_SEEDS = options("Random", seed=7, seed2=11)  # without them every run differs

# The operators whose model in `support.operators` has their own name, and those with another.
_NAMED_ALIKE = """
    ABS ADD ARG_MAX CEIL DEPTH_TO_SPACE DEQUANTIZE DIV ELU EXP EXPAND_DIMS FLOOR_DIV GATHER
    GATHER_ND GREATER_EQUAL HARD_SWISH L2_NORMALIZATION LEAKY_RELU LESS LOCAL_RESPONSE_NORMALIZATION
    LOG LOG_SOFTMAX LOGISTIC MAXIMUM MEAN MINIMUM MIRROR_PAD MUL NEG PACK PAD POW PRELU
    QUANTIZE REDUCE_MAX REDUCE_MIN REDUCE_PROD RELU RELU6 RSQRT SIN SLICE SOFTMAX SPACE_TO_DEPTH
    SPLIT SPLIT_V SQRT SQUARE SQUARED_DIFFERENCE SQUEEZE STRIDED_SLICE SUB SUM TANH TILE TRANSPOSE
    TRANSPOSE_CONV UNPACK
"""
_FORMS = {name: name.lower() for name in _NAMED_ALIKE.split()} | {
    "AVERAGE_POOL_2D": "average_pool",
    "BATCH_MATMUL": "matmul",
    "BATCH_TO_SPACE_ND": "batch_to_space",
    "CAST": "cast_to_int32",
    "CONCATENATION": "concat",
    "CONV_2D": "conv",
    "CUSTOM": "detection",
    "DEPTHWISE_CONV_2D": "depthwise",
    "FULLY_CONNECTED": "dense",
    "MAX_POOL_2D": "max_pool",
    "PADV2": "pad_with_value",
    "RESHAPE": "reshape_open",
    "RESIZE_BILINEAR": "bilinear",
    "RESIZE_NEAREST_NEIGHBOR": "nearest",
    "REVERSE_V2": "reverse",
    "SPACE_TO_BATCH_ND": "space_to_batch",
    "UNIDIRECTIONAL_SEQUENCE_LSTM": "lstm",
}


# The operands in the table of single operators. Each adds its tensor to a net.


def _fed(*shape, dtype="float32"):
    return lambda net: net.input(*shape, dtype=dtype)


def _fixed(values, dtype="int32"):
    return lambda net: net.literal(values, dtype)


def _learnt(*shape):
    return lambda net: net.literal(net.random.normal(0, 0.3, shape))


def _state(*shape):
    return lambda net: net.tensor(shape, isVariable=True)


def _result(*shape, dtype="float32"):
    return lambda net: (net.open if -1 in shape else net.tensor)(shape, dtype)


_ints, _bools = partial(_fed, dtype="int32"), partial(_fed, dtype="bool")
_int_result, _bool_result = partial(_result, dtype="int32"), partial(_result, dtype="bool")
_X, _Y, _MASK, _TRUTH = _fed(*_MATRIX), _result(*_MATRIX), _bools(*_MATRIX), _bool_result(*_MATRIX)
_SEGMENTS = [_fed(6, 4), _fixed([2, 0, 1, 0, 2, 2]), _fixed(3)]
_BOXES = [_fed(20, 4), _fed(20), _fixed(5), _fixed(0.4, "float32"), _fixed(0.05, "float32")]
_RNN_CELL = [_learnt(8, 6), _learnt(8, 8), _learnt(8), _state(1, 8)]
_LSTM_STATE = [_state(1, 8)] * 2
# Four gates, without peepholes or a projection.
_LSTM_CELL = [
    *[_learnt(8, 6)] * 4,
    *[_learnt(8, 8)] * 4,
    *[None] * 3,
    *[_learnt(8)] * 4,
    None,
    None,
]

# Inputs, outputs and options.
_SINGLE = {
    **dict.fromkeys(("COS", "FLOOR", "RELU_0_TO_1", "RELU_N1_TO_1", "ROUND"), ([_X], [_Y])),
    **dict.fromkeys(("SIGN", "ZEROS_LIKE"), ([_X], [_Y])),
    **dict.fromkeys(("ATAN2", "FLOOR_MOD"), ([_X, _X], [_Y])),
    # Random floats are never equal.
    **dict.fromkeys(("EQUAL", "NOT_EQUAL"), ([_ints(*_MATRIX)] * 2, [_TRUTH])),
    **dict.fromkeys(("GREATER", "LESS_EQUAL"), ([_X, _X], [_TRUTH])),
    **dict.fromkeys(("LOGICAL_AND", "LOGICAL_OR"), ([_MASK, _MASK], [_TRUTH])),
    **dict.fromkeys(
        ("REDUCE_ALL", "REDUCE_ANY"),
        ([_bools(20, 2), _fixed([1])], [_bool_result(20)], options("Reducer")),
    ),
    **{
        f"UNSORTED_SEGMENT_{kind}": (_SEGMENTS, [_result(3, 4)])
        for kind in ("MAX", "MIN", "PROD", "SUM")
    },
    "ADD_N": ([_X, _X, _X], [_Y]),
    "ARG_MIN": (
        [_X, _fixed(1)],
        [_int_result(3)],
        options("ArgMin", outputType=schema.TensorType.INT32),
    ),
    "BIDIRECTIONAL_SEQUENCE_LSTM": (
        [_fed(1, 5, 6), *_LSTM_CELL * 2, *_LSTM_STATE * 2, *[None] * 9],
        [_result(1, 5, 8)] * 2,
        options("BidirectionalSequenceLSTM", timeMajor=False, **_TANH),
    ),
    "BIDIRECTIONAL_SEQUENCE_RNN": (
        [_fed(1, 5, 6), *_RNN_CELL * 2, *[None] * 3],
        [_result(1, 5, 8)] * 2,
        options("BidirectionalSequenceRNN", **_TANH),
    ),
    "BITCAST": ([_X], [_int_result(*_MATRIX)]),
    "BITWISE_XOR": ([_ints(*_MATRIX)] * 2, [_int_result(*_MATRIX)]),
    "BROADCAST_ARGS": ([_ints(3), _fixed([5, 1, 1, 1])], [_int_result(4)]),
    "BROADCAST_TO": ([_fed(1, 20), _fixed(_MATRIX)], [_Y]),
    "BUCKETIZE": (
        [_X],
        [_int_result(*_MATRIX)],
        options("Bucketize", boundaries=[-0.5, 0, 0.5, 2]),
    ),
    "CONV_3D": (
        [_fed(1, 3, 6, 6, 2), _learnt(2, 3, 3, 2, 4), _learnt(4)],
        [_result(1, 3, 3, 3, 4)],
        options("Conv3D", **_STRIDES),
    ),
    "CONV_3D_TRANSPOSE": (
        [_fixed([1, 3, 6, 6, 2]), _learnt(2, 3, 3, 2, 4), _fed(1, 3, 3, 3, 4), _learnt(2)],
        [_result(1, 3, 6, 6, 2)],
        options("Conv3D", **_STRIDES),
    ),
    "CUMSUM": ([_X, _fixed(1)], [_Y], options("Cumsum")),
    "DYNAMIC_UPDATE_SLICE": ([_X, _fed(2, 4), _ints(2)], [_Y]),
    "EMBEDDING_LOOKUP": ([_ints(5), _learnt(_ROWS, 8)], [_result(5, 8)]),
    "EMBEDDING_LOOKUP_SPARSE": (
        [_ints(3), _fixed([[0, 0], [1, 0], [1, 1]]), _fixed([2, 2]), _fed(3), _learnt(_ROWS, 8)],
        [_result(-1, 8)],
        options("EmbeddingLookupSparse", combiner=schema.CombinerType.SUM),
    ),
    "FAKE_QUANT": ([_X], [_Y], options("FakeQuant", min=-1.0, max=2.0, numBits=8)),
    "FILL": ([_fixed(_MATRIX), _fed()], [_Y]),
    "GELU": ([_X], [_Y], options("Gelu")),
    "HASHTABLE_LOOKUP": (
        [_ints(6), _fixed([1, 2, 5, 40]), _learnt(4, 8)],
        [_result(6, 8), _result(6, dtype="uint8")],
    ),
    "L2_POOL_2D": (
        [_fed(*IMAGE)],
        [_result(1, 3, 3, 20)],
        options("Pool2D", strideH=2, strideW=2, filterHeight=2, filterWidth=2),
    ),
    "LOGICAL_NOT": ([_MASK], [_TRUTH]),
    "LSH_PROJECTION": (
        [_learnt(4, 3), _ints(5, 2), _learnt(5)],
        [_int_result(12)],
        options("LSHProjection", type=schema.LSHProjectionType.DENSE),
    ),
    "LSTM": (
        [_fed(1, 6), *_LSTM_CELL, *_LSTM_STATE, *[None] * 4],
        [_result(1, 8)],
        options("LSTM", **_TANH),
    ),
    "MATRIX_DIAG": ([_fed(2, 4)], [_result(2, 4, 4)]),
    "MATRIX_SET_DIAG": ([_fed(2, 4, 4), _fed(2, 4)], [_result(2, 4, 4)]),
    "MULTINOMIAL": ([_X, _fixed(6)], [_result(3, 6, dtype="int64")], _SEEDS),
    "NON_MAX_SUPPRESSION_V4": (_BOXES, [_int_result(5), _int_result()]),
    "NON_MAX_SUPPRESSION_V5": (
        [*_BOXES, _fixed(0.5, "float32")],
        [_int_result(5), _result(5), _int_result()],
    ),
    "ONE_HOT": (
        [_ints(5), _fixed(8), _fixed(1, "float32"), _fixed(0, "float32")],
        [_result(5, 8)],
        options("OneHot", axis=-1),
    ),
    "RANGE": ([_fixed(-3), _ints(), _fixed(1)], [_int_result(-1)]),
    "RANK": ([_X], [_int_result()]),
    "REVERSE_SEQUENCE": (
        [_fed(3, _ROWS), _ints(3)],
        [_result(3, _ROWS)],
        options("ReverseSequence", seqDim=1),
    ),
    "RIGHT_SHIFT": ([_ints(5, 4), _fixed([0, 1, 2, 3])], [_int_result(5, 4)]),
    "RNN": ([_fed(1, 6), *_RNN_CELL], [_result(1, 8)], options("RNN", **_TANH)),
    "SCATTER_ND": ([_ints(5, 1), _fed(5, 2), _fixed([_ROWS, 2])], [_result(_ROWS, 2)]),
    "SEGMENT_SUM": ([_fed(6, 4), _fixed([0, 0, 1, 2, 2, 2])], [_result(-1, 4)]),
    "SELECT": ([_MASK, _X, _X], [_Y]),
    "SELECT_V2": ([_MASK, _X, _fed(20)], [_Y]),
    "SHAPE": ([_X], [_int_result(2)], options("Shape", outType=schema.TensorType.INT32)),
    "SPARSE_TO_DENSE": (
        [_ints(5), _fixed([_ROWS]), _fed(5), _fixed(0, "float32")],
        [_result(_ROWS)],
        options("SparseToDense"),
    ),
    "SVDF": (
        [_fed(1, 6), _learnt(8, 6), _learnt(8, 5), _learnt(4), _state(1, 8 * 5)],
        [_result(1, 4)],
        options("SVDF", rank=2),
    ),
    "TOPK_V2": ([_X, _fixed(4)], [_result(3, 4), _int_result(3, 4)]),
    "UNIDIRECTIONAL_SEQUENCE_RNN": (
        [_fed(1, 5, 6), *_RNN_CELL],
        [_result(1, 5, 8)],
        options("SequenceRNN", **_TANH),
    ),
    "UNIQUE": ([_ints(12)], [_int_result(-1), _int_result(12)], options("Unique")),
    "WHERE": ([_MASK], [_result(-1, 2, dtype="int64")]),
}


def _single(name, inputs, outputs, settings=None):
    return lambda net: net.op(
        name, [make and make(net) for make in inputs], [make(net) for make in outputs], settings
    )


# The operators that need company.


def _noise(name):
    def build(net):
        noise = net.op(name, [net.integers(_MATRIX)], _Y(net), _SEEDS)
        return net.binary("ADD", _X(net), noise)

    return build


def _of_spectrum(name):
    def build(net):
        inputs = [net.input(4, 16), net.integers([4, 16])]
        spectrum = net.op("RFFT2D", inputs, net.tensor((4, 9), "complex64"))
        return net.op(name, [spectrum], net.tensor((4, 9)))

    return build


def _densify(net):
    kept = net.random.random(_MATRIX) < 0.3
    rows = schema.DimensionMetadataT(format=schema.DimensionType.DENSE, denseSize=len(kept))
    columns = schema.DimensionMetadataT(
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=schema.Int32VectorT([0, *kept.sum(1).cumsum().tolist()]),
        arrayIndicesType=schema.SparseIndexVector.Int32Vector,
        arrayIndices=schema.Int32VectorT(kept.nonzero()[1].tolist()),
    )
    sparsity = schema.SparsityParametersT(traversalOrder=[0, 1], dimMetadata=[rows, columns])
    sparse = net.tensor(_MATRIX, data=net.random.normal(0, 1, kept.sum()), sparsity=sparsity)
    return net.binary("MUL", _X(net), net.op("DENSIFY", [sparse], _Y(net)))


def _if(net):
    def then(net, x):
        return [net.unary("TANH", x)]

    def otherwise(net, x):
        return [net.unary("NEG", x)]

    return net.branch(net.input(1, dtype="bool"), then, otherwise, [_X(net)], [_Y(net)])


def _while(net):
    def condition(net, step, x):
        return [net.op("LESS", [step, net.integers(3)], net.tensor((), "bool"))]

    def body(net, step, x):
        following = net.op("ADD", [step, net.integers(1)], net.like(step), options("Add"))
        return [following, net.unary("SIN", x)]

    return net.loop(condition, body, [net.integers(0), _X(net)])[1]


def _running_total(net):
    net.once(lambda net: net.assign(net.variable("total"), net.constant(*_MATRIX)))
    variable = net.variable("total")
    total = net.binary("ADD", _X(net), net.op("READ_VARIABLE", [variable], _Y(net)))
    net.assign(variable, total)
    return total


# A table maps numbers to words or words to numbers, and nothing else.
_WORDS = (["yes", "no", "up", "down"], "string")
_NUMBERS = ([1, 2, 5, 40], "int64")


def _table(net, keys, values):
    kinds = [getattr(schema.TensorType, dtype.upper()) for _, dtype in (keys, values)]
    settings = options("Hashtable", tableId=1, keyDtype=kinds[0], valueDtype=kinds[1])

    def handle(net):
        return net.op("HASHTABLE", [], net.tensor((1,), "resource"), settings)

    def fill(net):
        net.op("HASHTABLE_IMPORT", [handle(net), net.literal(*keys), net.literal(*values)], [])

    net.once(fill)
    return handle(net)


def _chosen(net, texts, count):
    inputs = [net.literal(texts, "string"), net.input(count, dtype="int32")]
    return net.op("GATHER", inputs, net.tensor((count,), "string"), options("Gather"))


def _look_up(net):
    table = _table(net, _WORDS, _NUMBERS)
    words = _chosen(net, np.resize(["no", "unheard", *_WORDS[0]], _ROWS), 6)
    inputs = [table, words, net.literal(-1, "int64")]
    return net.op("HASHTABLE_FIND", inputs, net.tensor((6,), "int64"))


def _table_size(net):
    size = net.op("HASHTABLE_SIZE", [_table(net, _NUMBERS, _WORDS)], net.tensor((1,), "int64"))
    return net.binary("MUL", _X(net), net.op("CAST", [size], net.tensor((1,))))


def _skip_gram(net):
    sentences = np.resize(["turn it on now", "now turn it on", "do not turn it"], _ROWS)
    settings = options("SkipGram", ngramSize=2, maxSkipSize=1)
    pairs = net.op("SKIP_GRAM", [_chosen(net, sentences, 1)], net.open((-1,), "string"), settings)
    return net.op("EQUAL", [pairs, net.literal(["turn it"], "string")], net.open((-1,), "bool"))


_BUILDERS = {
    **{name: (OPERATORS | FLOAT_OPERATORS)[form] for name, form in _FORMS.items()},
    **{name: _single(name, *row) for name, row in _SINGLE.items()},
    **{name: _noise(name) for name in ("RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM")},
    **{name: _of_spectrum(name) for name in ("COMPLEX_ABS", "IMAG", "REAL")},
    **dict.fromkeys(
        ("ASSIGN_VARIABLE", "CALL_ONCE", "READ_VARIABLE", "VAR_HANDLE"), _running_total
    ),
    **dict.fromkeys(("HASHTABLE", "HASHTABLE_FIND", "HASHTABLE_IMPORT"), _look_up),
    "DENSIFY": _densify,
    "HASHTABLE_SIZE": _table_size,
    "IF": _if,
    "RFFT2D": _of_spectrum("COMPLEX_ABS"),
    "SKIP_GRAM": _skip_gram,
    "WHILE": _while,
}


def _model(name):
    net = Net("int8" if name in ("DEQUANTIZE", "QUANTIZE") else "float32")
    outputs = _BUILDERS[name](net)
    return converted(net, *(outputs if isinstance(outputs, list) else [outputs]))


BUILTINS = {name: partial(_model, name) for name in sorted(_BUILDERS)}
