"""The table of all operators. docs/onnx-operators.md is generated from it."""

from armnn_deploy.model.onnx_conversion.nodes import (
    aggregating,
    arithmetic,
    control,
    einsum,
    indexing,
    nonlinearities,
    normalising,
    pooling,
    quantising,
    recurrent,
    resampling,
    sampling,
    shaping,
    spectra,
    weighted,
)

FAMILIES = tuple(
    module.family
    for module in (
        weighted,
        einsum,
        pooling,
        normalising,
        nonlinearities,
        arithmetic,
        aggregating,
        shaping,
        indexing,
        resampling,
        sampling,
        recurrent,
        spectra,
        control,
        quantising,
    )
)
ENTRIES = {name: entry for family in FAMILIES for name, entry in family.entries.items()}

DEFINED_BY_ONNX = (
    *("AffineGrid", "Attention", "CenterCropPad", "GeGLU", "MeanVarianceNormalization"),
    *("RotaryEmbedding", "Shrink", "SwiGLU", "Swish"),
)
"""These are replaced by the functions that the standard defines them by."""

_SIZED_BY_DATA = ("NonMaxSuppression", "NonZero", "Unique")


def reason_for(operator: str) -> str:
    """Why it is not in the table."""
    if operator in _SIZED_BY_DATA:
        return "the size of its result depends on the data"
    return f"the operator {operator} is not supported"
