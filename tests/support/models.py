"""Small TFLite models, built by hand or at random, and their results from LiteRT.

    net = Net("int8")
    image = net.input(1, 8, 8, 3)
    model = net.finish(net.softmax(net.dense(net.conv(image, 4), 10)))

Weights are scaled so that every activation stays near unit size, and quantised ones never saturate
as a whole.
"""

import copy
import math
from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

TYPES = ("float32", "int8", "uint8")


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: tuple
    dtype: str
    quantization: tuple | None
    """(scale, zero point); the scale is a list for weights quantised by channel."""


def options(name, **fields):
    """`options("Pool2D", strideW=2)` is the schema's Pool2DOptions."""
    return getattr(schema, f"{name}OptionsT")(**fields)


def _activation(name):
    return getattr(schema.ActivationFunctionType, name)


def _slid(size, kernel, stride, dilation, padding):
    reach = 1 if padding == "SAME" else (kernel - 1) * dilation + 1
    return (size - reach) // stride + 1


def _pair(value):
    return value if isinstance(value, tuple) else (value, value)


def _stored(data, dtype):
    if dtype != "string":
        return np.asarray(data, dtype).tobytes()
    texts = [text.encode() for text in data]
    offsets = np.cumsum([4 * (len(texts) + 2), *map(len, texts)])
    return np.array([len(texts), *offsets], "int32").tobytes() + b"".join(texts)


class Net:
    def __init__(self, dtype="float32", seed=0):
        self.dtype = dtype
        self.random = np.random.default_rng(seed)
        self.graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self.model = schema.ModelT(
            version=3, operatorCodes=[], subgraphs=[self.graph], buffers=[schema.BufferT()]
        )

    # The parts of any model.

    def quantization(self, scale=None, zero=None):
        """`zero` counts as for int8; a uint8 net moves it up by 128. int16 has finer steps."""
        if self.dtype not in ("int8", "uint8", "int16"):
            return None
        scale = scale or float(self.random.uniform(0.025, 0.04))
        zero = int(self.random.integers(-20, 20)) if zero is None else zero
        if self.dtype == "int16":
            return scale / (128 if scale == 1 / 256 else 256), 0
        return scale, zero + (128 if self.dtype == "uint8" else 0)

    def tensor(self, shape, dtype=None, quantization=None, *, name=None, data=None, axis=0, **more):
        dtype = dtype or self.dtype
        if dtype == self.dtype:
            quantization = quantization or self.quantization()
        index = len(self.graph.tensors)
        tensor = schema.TensorT(
            shape=list(shape),
            type=getattr(schema.TensorType, dtype.upper()),
            name=f"t{index}" if name is None else name,
            quantization=schema.QuantizationParametersT(),
            **more,
        )
        if quantization:
            scales = np.atleast_1d(quantization[0]).tolist()
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[quantization[1]] * len(scales), quantizedDimension=axis
            )
        if data is not None:
            tensor.buffer = len(self.model.buffers)
            raw = np.frombuffer(_stored(data, dtype), np.uint8)
            self.model.buffers.append(schema.BufferT(data=raw))
        self.graph.tensors.append(tensor)
        return Tensor(index, tuple(shape), dtype, quantization)

    def input(self, *shape, **details):
        tensor = self.tensor(shape, **details)
        self.graph.inputs.append(tensor.index)
        return tensor

    def open(self, shape, dtype=None, quantization=None):
        """A tensor with -1 for each size that only a run tells. The file stores 1 for those."""
        stored = [1 if size == -1 else size for size in shape]
        return self.tensor(stored, dtype, quantization, shapeSignature=list(shape))

    def literal(self, values, dtype="float32"):
        return self.tensor(np.shape(values), dtype, data=values)

    def integers(self, values):
        return self.literal(values, "int32")

    def constant(self, *shape):
        values = self.random.normal(0, 1, shape)
        quantization = self.quantization()
        if quantization:
            limits = np.iinfo(self.dtype)
            values = np.round(values / quantization[0] + quantization[1])
            values = values.clip(limits.min, limits.max)
        return self.tensor(shape, quantization=quantization, data=values)

    def like(self, source, shape=None):
        return self.tensor(
            source.shape if shape is None else shape, source.dtype, source.quantization
        )

    def op(self, name, inputs, outputs, builtin_options=None, custom=None):
        """Add an operator, and return `outputs`: a tensor or a list. An absent input is None."""
        code = getattr(schema.BuiltinOperator, name)
        self.model.operatorCodes.append(
            schema.OperatorCodeT(
                deprecatedBuiltinCode=min(code, 127), builtinCode=code, customCode=custom
            )
        )
        operator = schema.OperatorT(
            opcodeIndex=len(self.model.operatorCodes) - 1,
            inputs=[tensor.index if tensor else -1 for tensor in inputs],
            outputs=[t.index for t in (outputs if isinstance(outputs, list) else [outputs])],
        )
        if builtin_options:
            operator.builtinOptions = builtin_options
            kind = type(builtin_options).__name__.removesuffix("T")
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
        self.graph.operators.append(operator)
        return outputs

    def finish(self, *outputs):
        self.graph.outputs = [tensor.index for tensor in outputs]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    # Further subgraphs, and state.

    def subgraph(self, build, *arguments):
        """Add a subgraph whose inputs are like `arguments`, and return its number.

        `build(net, *inputs)` fills it, and returns the list of its outputs.
        """
        net = copy.copy(self)
        net.graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        number = len(self.model.subgraphs)
        self.model.subgraphs.append(net.graph)
        inputs = [net._twin(self, tensor) for tensor in arguments]
        net.graph.inputs = [tensor.index for tensor in inputs]
        net.graph.outputs = [tensor.index for tensor in build(net, *inputs)]
        return number

    def _twin(self, owner, x):
        signature = owner.graph.tensors[x.index].shapeSignature
        return self.tensor(x.shape, x.dtype, x.quantization, shapeSignature=signature)

    def branch(self, condition, then, otherwise, inputs, outputs):
        settings = options(
            "If",
            thenSubgraphIndex=self.subgraph(then, *inputs),
            elseSubgraphIndex=self.subgraph(otherwise, *inputs),
        )
        return self.op("IF", [condition, *inputs], outputs, settings)

    def loop(self, condition, body, inputs, outputs=None):
        """Give `outputs` if the body changes a shape."""
        outputs = outputs or [self._twin(self, tensor) for tensor in inputs]
        settings = options(
            "While",
            condSubgraphIndex=self.subgraph(condition, *outputs),
            bodySubgraphIndex=self.subgraph(body, *outputs),
        )
        return self.op("WHILE", inputs, outputs, settings)

    def once(self, build):
        """`build(net)` adds the operators that run before the first inference only."""

        def without_outputs(net):
            build(net)
            return []

        settings = options("CallOnce", initSubgraphIndex=self.subgraph(without_outputs))
        self.op("CALL_ONCE", [], [], settings)
        self.graph.operators.insert(0, self.graph.operators.pop())

    def variable(self, name):
        settings = options("VarHandle", container="", sharedName=name)
        return self.op("VAR_HANDLE", [], self.tensor((), "resource"), settings)

    def assign(self, variable, value):
        self.op("ASSIGN_VARIABLE", [variable, value], [])

    # Layers.

    def weights(self, source, shape, axis, *, per_channel=True, bias=True):
        """Weights whose `axis` counts the output channels, and their bias."""
        channels = shape[axis]
        spread = 1 / math.sqrt(math.prod(shape) / channels)
        offsets = self.random.normal(0, 0.2, channels)
        if not source.quantization:
            filters = self.tensor(shape, data=self.random.normal(0, spread, shape))
            return [filters, self.tensor([channels], data=offsets) if bias else None]
        per_channel = per_channel and self.dtype == "int8"
        scale = spread / 50 * self.random.uniform(0.8, 1.2, channels if per_channel else None)
        zero = int(self.random.integers(118, 138)) if self.dtype == "uint8" else 0
        values = np.round(self.random.normal(0, 50, shape)).clip(-117, 117) + zero
        filters = self.tensor(shape, None, (scale, zero), data=values, axis=axis * per_channel)
        product = np.float32(scale) * np.float32(source.quantization[0])
        biases = self.tensor([channels], "int32", (product, 0), data=np.round(offsets / product))
        return [filters, biases if bias else None]

    def _window(self, x, channels, kernel, stride, dilation, padding, activation):
        sizes = map(
            _slid, x.shape[1:3], _pair(kernel), _pair(stride), _pair(dilation), [padding] * 2
        )
        return (x.shape[0], *sizes, channels), {
            "padding": getattr(schema.Padding, padding),
            "strideH": _pair(stride)[0],
            "strideW": _pair(stride)[1],
            "fusedActivationFunction": _activation(activation),
        }

    def conv(
        self, x, channels, kernel=3, stride=1, dilation=1, padding="SAME", activation="NONE", **how
    ):
        shape, fields = self._window(x, channels, kernel, stride, dilation, padding, activation)
        fields["dilationHFactor"], fields["dilationWFactor"] = _pair(dilation)
        weights = self.weights(x, (channels, *_pair(kernel), x.shape[3]), 0, **how)
        return self.op("CONV_2D", [x, *weights], self.tensor(shape), options("Conv2D", **fields))

    def depthwise(
        self,
        x,
        multiplier=1,
        kernel=3,
        stride=1,
        dilation=1,
        padding="SAME",
        activation="NONE",
        **how,
    ):
        channels = x.shape[3] * multiplier
        shape, fields = self._window(x, channels, kernel, stride, dilation, padding, activation)
        fields["dilationHFactor"], fields["dilationWFactor"] = _pair(dilation)
        weights = self.weights(x, (1, *_pair(kernel), channels), 3, **how)
        settings = options("DepthwiseConv2D", depthMultiplier=multiplier, **fields)
        return self.op("DEPTHWISE_CONV_2D", [x, *weights], self.tensor(shape), settings)

    def transpose_conv(self, x, channels, kernel=3, stride=2):
        shape = (x.shape[0], x.shape[1] * stride, x.shape[2] * stride, channels)
        filters, bias = self.weights(x, (channels, kernel, kernel, x.shape[3]), 0)
        settings = options("TransposeConv", strideH=stride, strideW=stride)
        inputs = [self.integers(shape), filters, x, bias]
        return self.op("TRANSPOSE_CONV", inputs, self.tensor(shape), settings)

    def dense(self, x, units, activation="NONE", bias=True):
        depth = math.prod(x.shape[1:])
        weights = self.weights(x, (units, depth), 0, per_channel=False, bias=bias)
        settings = options("FullyConnected", fusedActivationFunction=_activation(activation))
        return self.op("FULLY_CONNECTED", [x, *weights], self.tensor((x.shape[0], units)), settings)

    def pool(self, x, kind="MAX", kernel=2, stride=2, padding="SAME", activation="NONE"):
        shape, fields = self._window(x, x.shape[3], kernel, stride, 1, padding, activation)
        fields["filterHeight"], fields["filterWidth"] = _pair(kernel)
        return self.op(f"{kind}_POOL_2D", [x], self.like(x, shape), options("Pool2D", **fields))

    def binary(self, name, a, b, activation="NONE"):
        """ADD, SUB, MUL or DIV; or MAXIMUM or MINIMUM of tensors that are quantised alike."""
        shape = np.broadcast_shapes(a.shape, b.shape)
        if name in ("MAXIMUM", "MINIMUM"):
            return self.op(name, [a, b], self.like(a, shape), options("MaximumMinimum"))
        settings = options(name.title(), fusedActivationFunction=_activation(activation))
        return self.op(name, [a, b], self.tensor(shape), settings)

    def there_and_back(self, x):
        """Two MULs. The second is by a subnormal number, which NEON on 32-bit Arm takes for 0."""
        for factor in (1e36, 1e-38):
            x = self.binary("MUL", x, self.tensor((1,), data=[factor]))
        return x

    def unary(self, name, x):
        """RELU, RELU6, LOGISTIC, TANH, HARD_SWISH, LEAKY_RELU, ABS and the like."""
        fixed = {"LOGISTIC": (1 / 256, -128), "TANH": (1 / 128, 0)}.get(name)
        output = self.tensor(x.shape, None, self.quantization(*fixed)) if fixed else self.like(x)
        settings = options("LeakyRelu", alpha=0.2) if name == "LEAKY_RELU" else None
        return self.op(name, [x], output, settings)

    def softmax(self, x):
        output = self.tensor(x.shape, None, self.quantization(1 / 256, -128))
        return self.op("SOFTMAX", [x], output, options("Softmax", beta=1.0))

    def reshape(self, x, *shape):
        settings = options("Reshape", newShape=list(shape))
        return self.op("RESHAPE", [x, self.integers(shape)], self.like(x, shape), settings)

    def reshape_as_keras(self, x, *shape):
        """The batch comes first, and is looked up as the model runs."""
        sizes = self.tensor([len(x.shape)], "int32")
        self.op("SHAPE", [x], sizes, options("Shape", outType=schema.TensorType.INT32))
        first = [sizes, *(self.integers([it]) for it in (0, 1, 1))]
        batch = self.tensor((), "int32")
        self.op("STRIDED_SLICE", first, batch, options("StridedSlice", shrinkAxisMask=1))
        parts = [batch, *map(self.integers, shape)]
        packed = self.tensor([len(parts)], "int32")
        self.op("PACK", parts, packed, options("Pack", valuesCount=len(parts)))
        return self.op("RESHAPE", [x, packed], self.like(x, (x.shape[0], *shape)))

    def swish(self, x):
        return self.binary("MUL", x, self.unary("LOGISTIC", x))

    def transpose(self, x, *order):
        shape = [x.shape[axis] for axis in order]
        return self.op("TRANSPOSE", [x, self.integers(order)], self.like(x, shape))

    def pad(self, x, amount=1):
        amounts = [[0, 0], [amount, amount], [amount, amount], [0, 0]]
        shape = [size + sum(pair) for size, pair in zip(x.shape, amounts, strict=True)]
        return self.op("PAD", [x, self.integers(amounts)], self.like(x, shape), options("Pad"))

    def mean(self, x, axes=(1, 2)):
        shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
        settings = options("Reducer", keepDims=True)
        return self.op("MEAN", [x, self.integers(axes)], self.tensor(shape), settings)

    def resize(self, x, kind="BILINEAR", factor=2, **fields):
        size = [x.shape[1] * factor, x.shape[2] * factor]
        output = self.like(x, (x.shape[0], *size, x.shape[3]))
        settings = options("Resize" + kind.title().replace("_", ""), **fields)
        return self.op(f"RESIZE_{kind}", [x, self.integers(size)], output, settings)

    def crop(self, x, begin, shape):
        inputs = [x, self.integers(begin), self.integers(shape)]
        return self.op("SLICE", inputs, self.like(x, shape), options("Slice"))

    def concat(self, parts, axis=3):
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        settings = options("Concatenation", axis=axis)
        return self.op("CONCATENATION", parts, self.like(parts[0], shape), settings)

    def split(self, x, count, axis=3):
        shape = list(x.shape)
        shape[axis] //= count
        parts = [self.like(x, shape) for _ in range(count)]
        return self.op("SPLIT", [self.integers(axis), x], parts, options("Split", numSplits=count))

    def arg_max(self, x, dtype="int32"):
        settings = options("ArgMax", outputType=getattr(schema.TensorType, dtype.upper()))
        inputs = [x, self.integers(len(x.shape) - 1)]
        return self.op("ARG_MAX", inputs, self.tensor(x.shape[:-1], dtype), settings)


def reference_interpreter(model):
    interpreter = Interpreter(
        model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    return interpreter


def random_inputs(model, seed=0):
    """One array for each input: unit normal floats, or integers over their whole range."""
    random = np.random.default_rng(seed)
    inputs = []
    for detail in reference_interpreter(model).get_input_details():
        dtype, shape = detail["dtype"], detail["shape"]
        if np.issubdtype(dtype, np.floating):
            inputs.append(random.normal(0, 1, shape).astype(dtype))
        else:
            limits = np.iinfo(dtype)
            inputs.append(random.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    return inputs


def reference_outputs(model, inputs):
    """What LiteRT's reference kernels compute, in the model's output order."""
    interpreter = reference_interpreter(model)
    for detail, values in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(detail["index"], values)
    interpreter.invoke()
    return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]
