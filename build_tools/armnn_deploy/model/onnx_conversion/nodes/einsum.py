"""Einsum, as sums and matrix products."""

import math
from collections.abc import Sequence

import numpy as np

from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import mul
from armnn_deploy.model.onnx_conversion.layouts import reshape, squeeze, transpose
from armnn_deploy.model.onnx_conversion.moves import take
from armnn_deploy.model.onnx_conversion.products import matmul
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.reductions import reduced
from armnn_deploy.model.onnx_conversion.values import Value, constant

family = Family("Einsum")

Term = tuple[Value, str]
"""With a letter for each axis."""


@family.converts("Einsum", limits="products in float")
def einsum(call: Call) -> Value:
    labels, output = _spelled_out(call["equation"], [each.rank for each in call.inputs])
    terms = [_without_repeats(*each) for each in zip(call.inputs, labels, strict=True)]
    sizes = {
        it: size for x, own in terms for it, size in zip(own, x.shape, strict=True) if size > 1
    }
    result, *others = terms
    while others:
        other = others.pop(0)
        result = _product(result, other, output + "".join(letters for _, letters in others))
    x, letters = _summed(result, output)
    x = transpose(x, [letters.index(each) for each in output if each in letters])
    return reshape(x, [sizes.get(each, 1) for each in output])


def _spelled_out(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """Digits take the place of an ellipsis."""
    left, arrow, output = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    counts = [rank - len(it.replace("...", "")) for it, rank in zip(terms, ranks, strict=True)]
    digits = "0123456789"[: max(counts)]
    if not arrow:
        output = "..." + "".join(sorted(it for it in left if it.isalpha() and left.count(it) == 1))
    spelled = [
        it.replace("...", digits[len(digits) - n :]) for it, n in zip(terms, counts, strict=True)
    ]
    return spelled, output.replace("...", digits)


def _without_repeats(x: Value, letters: str) -> Term:
    """A letter that comes twice picks a diagonal."""
    for first, letter in enumerate(letters):
        if (second := letters.rindex(letter)) != first:
            rest = [axis for axis in range(x.rank) if axis not in (first, second)]
            size, x = x.shape[first], transpose(x, [*rest, first, second])
            diagonal = take(
                reshape(x, (*x.shape[:-2], -1)), constant(np.arange(size) * (size + 1)), len(rest)
            )
            return _without_repeats(diagonal, "".join(letters[axis] for axis in rest) + letter)
    return x, letters


def _summed(term: Term, kept: str) -> Term:
    x, letters = term
    axes = [axis for axis, it in enumerate(letters) if it not in kept or x.shape[axis] == 1]
    remaining = "".join(it for axis, it in enumerate(letters) if axis not in axes)
    return squeeze(reduced("SUM", x, axes), axes), remaining


def _product(first: Term, second: Term, kept: str) -> Term:
    first, second = _summed(first, kept + second[1]), _summed(second, kept + first[1])
    (a, of_a), (b, of_b) = first, second
    sizes = dict(zip(of_a + of_b, a.shape + b.shape, strict=True))
    batch = "".join(it for it in of_a if it in of_b and it in kept)
    inner = "".join(it for it in of_a if it in of_b and it not in kept)
    rows = "".join(it for it in of_a if it not in of_b)
    columns = "".join(it for it in of_b if it not in of_a)
    if inner and a.is_integer:
        raise CannotConvertError(f"TFLite multiplies no matrices of {a.dtype}")

    def matrices(x: Value, letters: str, *groups: str) -> Value:
        ordered = transpose(x, [letters.index(each) for each in "".join(groups)])
        return reshape(ordered, [math.prod(sizes[each] for each in group) for group in groups])

    multiply = matmul if inner else mul
    product = multiply(
        matrices(a, of_a, batch, rows, inner), matrices(b, of_b, batch, inner, columns)
    )
    letters = batch + rows + columns
    return reshape(product, [sizes[each] for each in letters]), letters
