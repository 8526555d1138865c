"""Recurrent layers, unrolled. The input's share of all steps is one matrix product."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import (
    add,
    clip,
    compare,
    mul,
    sub,
    unary,
    where,
)
from armnn_deploy.model.onnx_conversion.layouts import move_axis, transpose, unsqueeze
from armnn_deploy.model.onnx_conversion.moves import split, stack, unstack
from armnn_deploy.model.onnx_conversion.nodes.nonlinearities import hard_sigmoid_of
from armnn_deploy.model.onnx_conversion.products import matmul
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.values import Value, constant

family = Family("Recurrent layers")
_LIMITS = "unrolled; Sigmoid, Tanh, Relu, LeakyRelu or HardSigmoid"
_PLAIN = {"sigmoid": "LOGISTIC", "tanh": "TANH", "relu": "RELU"}
_LENGTHS, _FIRST_STATE, _PEEPHOLES = 4, 5, 7

Activation = Callable[[Value], Value]


@dataclass(frozen=True)
class _Cell:
    """One direction of a layer."""

    call: Call
    recurrence: Value
    """A column for each gate of each unit."""
    bias: Value
    """That of the recurrence."""
    peepholes: Value | None
    activations: Sequence[Activation]

    def recur(self, hidden: Value) -> Value:
        return matmul(hidden, self.recurrence, self.bias)

    def clipped(self) -> list[Activation]:
        """The activations of gates and of new values. An LSTM's memory is not clipped."""
        if not (limit := self.call.get("clip")):
            return list(self.activations)

        def after_clipping(function: Activation) -> Activation:
            return lambda x: function(clip(x, -limit, limit))

        return [*map(after_clipping, self.activations[:2]), *self.activations[2:]]


def _parts(x: Value, *shares: int) -> list[Value]:
    return split(x, [x.shape[-1] // sum(shares) * each for each in shares], x.rank - 1)


def _rnn_step(cell: _Cell, x: Value, state: Sequence[Value]) -> list[Value]:
    return [cell.clipped()[0](add(x, cell.recur(state[0])))]


def _gru_step(cell: _Cell, x: Value, state: Sequence[Value]) -> list[Value]:
    (gate, squash), (hidden,), (x_gates, x_new) = cell.clipped(), state, _parts(x, 2, 1)
    if cell.call["linear_before_reset"]:
        h_gates, h_new = _parts(cell.recur(hidden), 2, 1)
        update, reset = _parts(gate(add(x_gates, h_gates)), 1, 1)
        recalled = mul(reset, h_new)
    else:
        of_gates, of_new = zip(_parts(cell.recurrence, 2, 1), _parts(cell.bias, 2, 1), strict=True)
        update, reset = _parts(gate(add(x_gates, matmul(hidden, *of_gates))), 1, 1)
        recalled = matmul(mul(reset, hidden), *of_new)
    new = squash(add(x_new, recalled))
    return [add(new, mul(update, sub(hidden, new)))]


def _lstm_step(cell: _Cell, x: Value, state: Sequence[Value]) -> list[Value]:
    (gate, squash, emit), (hidden, memory) = cell.clipped(), state
    gates, new = _parts(add(x, cell.recur(hidden)), 3, 1)
    if cell.peepholes:
        (i, o, f), (peep_i, peep_o, peep_f) = (
            _parts(gates, 1, 1, 1),
            _parts(cell.peepholes, 1, 1, 1),
        )
        i, f = gate(add(i, mul(memory, peep_i))), gate(add(f, mul(memory, peep_f)))
    else:
        i, o, f = _parts(gate(gates), 1, 1, 1)
    memory = add(mul(sub(1, i) if cell.call["input_forget"] else f, memory), mul(i, squash(new)))
    if cell.peepholes:
        o = gate(add(o, mul(memory, peep_o)))
    return [mul(o, emit(memory)), memory]


_Step = Callable[[_Cell, Value, Sequence[Value]], list[Value]]


@family.converts("RNN", limits=_LIMITS)
def rnn(call: Call) -> list[Value]:
    return _layer(call, _rnn_step, ["Tanh"], states=1)


@family.converts("GRU", limits=_LIMITS)
def gru(call: Call) -> list[Value]:
    return _layer(call, _gru_step, ["Sigmoid", "Tanh"], states=1)


@family.converts("LSTM", limits=_LIMITS)
def lstm(call: Call) -> list[Value]:
    return _layer(call, _lstm_step, ["Sigmoid", "Tanh", "Tanh"], states=2)


def _layer(call: Call, step: _Step, usual: list[str], states: int) -> list[Value]:
    def swapped(x: Value) -> Value:
        return move_axis(x, 0, 1) if call.get("layout") else x

    x, weights, recurrence = swapped(call.x), call.input(1), call.input(2)
    directions, gates, units = recurrence.shape
    biases = call.optional(3) or constant(np.zeros((directions, 2 * gates), np.float32))
    zeros = constant(np.zeros((directions, x.shape[1], units), np.float32))
    given = (call.optional(_FIRST_STATE + number) for number in range(states))
    initial = [swapped(each) if each else zeros for each in given]
    activations, peepholes = list(_activations(call, usual * directions)), call.optional(_PEEPHOLES)
    results = []
    for way in range(directions):
        own = partial(_of_direction, way)
        input_bias, bias = _parts(own(biases), 1, 1)
        functions = activations[way * len(usual) :][: len(usual)]
        cell = _Cell(
            call, transpose(own(recurrence), (1, 0)), bias, peepholes and own(peepholes), functions
        )
        inputs = unstack(matmul(x, transpose(own(weights), (1, 0)), input_bias), 0)
        is_backwards = way == 1 or call["direction"] == "reverse"
        results.append(_unrolled(cell, step, inputs, [*map(own, initial)], is_backwards))
    outputs, *finals = zip(*results, strict=True)
    y = stack(outputs, 1)
    return [
        move_axis(y, 2, 0) if call.get("layout") else y,
        *(swapped(stack(it, 0)) for it in finals),
    ]


def _of_direction(way: int, x: Value) -> Value:
    return unstack(x, 0)[way]


def _unrolled(
    cell: _Cell, step: _Step, inputs: list[Value], state: list[Value], is_backwards: bool
) -> list[Value]:
    """The outputs of all steps, and then the last state."""
    lengths, outputs = cell.call.optional(_LENGTHS), {}
    for time, x in sorted(enumerate(inputs), key=lambda each: each[0], reverse=is_backwards):
        after = step(cell, x, state)
        outputs[time] = after[0]
        if lengths and lengths.bounds[0] <= time:
            is_running = unsqueeze(compare("GREATER", lengths, time), 1)
            outputs[time] = where(is_running, after[0], 0)
            after = [where(is_running, new, old) for new, old in zip(after, state, strict=True)]
        state = after
    return [stack([outputs[time] for time in range(len(inputs))], 0), *state]


def _activations(call: Call, usual: list[str]) -> Iterator[Activation]:
    alphas, betas = (iter(call.get(f"activation_{each}", ())) for each in ("alpha", "beta"))
    for name in call.get("activations", usual):
        function: Activation
        if name.lower() in _PLAIN:
            function = partial(unary, _PLAIN[name.lower()])
        elif name.lower() == "leakyrelu":
            function = partial(unary, "LEAKY_RELU", alpha=next(alphas, 0.01))
        elif name.lower() == "hardsigmoid":
            function = partial(hard_sigmoid_of, alpha=next(alphas, 0.2), beta=next(betas, 0.5))
        else:
            raise CannotConvertError(f"the activation {name} is not supported")
        yield function
