"""Arithmetic, comparisons and logic."""

import math
from functools import partial, reduce

import numpy as np

from armnn_deploy.model.onnx_conversion.calls import Call, Family, type_name
from armnn_deploy.model.onnx_conversion.elementwise import (
    absolute,
    add,
    binary,
    cast,
    clip,
    compare,
    div,
    floor_mod,
    maximum,
    mul,
    sub,
    unary,
    where,
)
from armnn_deploy.model.onnx_conversion.infinities import with_infinities
from armnn_deploy.model.onnx_conversion.values import Value

family = Family("Arithmetic and logic")

_UNARY = {
    **{
        name: name.upper()
        for name in ("Ceil", "Cos", "Exp", "Floor", "Log", "Round", "Sin", "Sqrt")
    },
    "Not": "LOGICAL_NOT",
}
_FOLDED_LEFT = {
    **{name: name.upper() for name in ("Add", "Sub", "Mul")},
    "Sum": "ADD",
    "Max": "MAXIMUM",
    "Min": "MINIMUM",
    "And": "LOGICAL_AND",
    "Or": "LOGICAL_OR",
}
_COMPARISONS = {
    **{name: name.upper() for name in ("Equal", "Greater", "Less")},
    "GreaterOrEqual": "GREATER_EQUAL",
    "LessOrEqual": "LESS_EQUAL",
    "Xor": "NOT_EQUAL",
}
# A least-squares fit of atanh(erf(x)) / x as a polynomial in x², highest power first.
_ERF_FIT = (
    1.65552844e-07,
    -6.09606687e-06,
    9.03591451e-05,
    -0.000627357728,
    -0.000182586152,
    0.102764739,
    1.12837978,
)
_ERF_IS_ONE = 4


def power(x: Value, exponent: float) -> Value:
    if exponent in (1, 2, 3, 4):
        return reduce(mul, [x] * int(exponent))
    if x.is_integer:
        return cast(power(cast(x, "float32"), exponent), x.dtype)
    if abs(exponent) == 0.5:
        return unary("SQRT" if exponent > 0 else "RSQRT", x)
    return div(1, x) if exponent == -1 else binary("POW", x, exponent)


def log1p(x: Value) -> Value:
    """The second term puts back what rounding 1 + x has lost."""
    total = add(x, 1)
    return add(unary("LOG", total), div(sub(x, sub(total, 1)), maximum(total, 0.5)))


@family.converts(*_UNARY)
def of_one(call: Call) -> Value:
    return unary(_UNARY[call.node.op_type], call.x)


@family.converts(*_FOLDED_LEFT)
def of_several(call: Call) -> Value:
    return reduce(partial(binary, _FOLDED_LEFT[call.node.op_type]), call.inputs)


@family.converts(*_COMPARISONS)
def comparison(call: Call) -> Value:
    a, b = call.inputs
    if any(
        each.is_constant and np.isinf(each.array).any()
        for each in (a, b)
        if each.dtype == "float32"
    ):
        a, b = with_infinities(a), with_infinities(b)
    return compare(_COMPARISONS[call.node.op_type], a, b)


@family.converts("Div", limits="int64 only where it provably fits in int32")
def divide(call: Call) -> Value:
    return div(call.x, call.input(1))


@family.converts("Mod")
def modulo(call: Call) -> Value:
    a, b = call.inputs
    if not call["fmod"]:
        return floor_mod(a, b)
    remainder = floor_mod(absolute(a), absolute(b))
    return where(compare("LESS", a, 0), sub(0, remainder), remainder)


@family.converts("Pow", limits="of integers, in float")
def raise_to(call: Call) -> Value:
    x, exponent = call.inputs
    if exponent.is_constant and exponent.size == 1 and exponent.rank <= x.rank:
        return power(x, exponent.array.item())
    return cast(binary("POW", cast(x, "float32"), cast(exponent, "float32")), x.dtype)


@family.converts("Mean")
def mean(call: Call) -> Value:
    return div(reduce(add, call.inputs), len(call.inputs))


@family.converts("Abs")
def magnitude(call: Call) -> Value:
    return absolute(call.x)


@family.converts("Neg")
def negate(call: Call) -> Value:
    return sub(0, call.x) if call.x.is_integer else mul(call.x, -1)


@family.converts("Reciprocal")
def reciprocal(call: Call) -> Value:
    return div(1, call.x)


@family.converts("Sign")
def sign(call: Call) -> Value:
    return cast(unary("SIGN", cast(call.x, "float32")), call.x.dtype)


@family.converts("Erf", limits="within 5e-7")
def erf(call: Call) -> Value:
    x = clip(call.x, -_ERF_IS_ONE, _ERF_IS_ONE)
    square = mul(x, x)
    polynomial = mul(square, _ERF_FIT[0])
    for coefficient in _ERF_FIT[1:-1]:
        polynomial = mul(add(polynomial, coefficient), square)
    result = unary("TANH", mul(add(polynomial, _ERF_FIT[-1]), x))
    result.slot.erf_of = call.x.slot
    return result


@family.converts("Tan")
def tangent(call: Call) -> Value:
    return div(unary("SIN", call.x), unary("COS", call.x))


@family.converts("Atan")
def arc_tangent(call: Call) -> Value:
    ones = add(mul(clip(call.x, 0, 1), 0), 1)  # ATAN2 does not broadcast
    return binary("ATAN2", call.x, ones)


@family.converts("Asin", "Acos")
def arc_sine_or_cosine(call: Call) -> Value:
    x, other = call.x, unary("SQRT", mul(sub(1, call.x), add(call.x, 1)))
    return binary("ATAN2", *((x, other) if call.node.op_type == "Asin" else (other, x)))


@family.converts("Cosh", "Sinh")
def hyperbolic(call: Call) -> Value:
    half = unary("EXP", sub(absolute(call.x), math.log(2)))
    cosh = add(half, div(0.25, half))
    return cosh if call.node.op_type == "Cosh" else mul(cosh, unary("TANH", call.x))


@family.converts("Asinh")
def area_sine(call: Call) -> Value:
    x = absolute(call.x)
    square = mul(x, x)
    excess = div(square, add(unary("SQRT", add(square, 1)), 1))
    return mul(log1p(add(x, excess)), unary("SIGN", call.x))


@family.converts("Acosh")
def area_cosine(call: Call) -> Value:
    roots = (unary("SQRT", add(call.x, each)) for each in (-1, 1))
    return log1p(add(sub(call.x, 1), mul(*roots)))


@family.converts("Atanh")
def area_tangent(call: Call) -> Value:
    return mul(sub(log1p(call.x), log1p(mul(call.x, -1))), 0.5)


@family.converts("IsNaN")
def is_nan(call: Call) -> Value:
    return compare("NOT_EQUAL", call.x, call.x)


@family.converts("IsInf")
def is_infinite(call: Call) -> Value:
    wanted = {math.inf: call["detect_positive"], -math.inf: call["detect_negative"]}
    x = with_infinities(call.x)
    tests = [compare("EQUAL", x, it if on else math.nan) for it, on in wanted.items()]
    return binary("LOGICAL_OR", *tests)


@family.converts("Where")
def choose(call: Call) -> Value:
    return where(*call.inputs)


@family.converts("Cast")
def cast_to(call: Call) -> Value:
    return cast(call.x, type_name(call["to"]))


@family.converts("CastLike", takes_anything=True)
def cast_like(call: Call) -> Value:
    return cast(call.x, call.input(1).dtype)
