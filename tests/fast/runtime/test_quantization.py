"""`Tensor::Quantize` and `Dequantize`, compiled for this machine, against NumPy and LiteRT."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.models import Net, reference_outputs
from support.tool import ROOT

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    library, runtime = tmp_path_factory.mktemp("tensor") / "tensor.so", ROOT / "runtime"
    sources = [runtime / "model" / f"{name}.cpp" for name in ("tensor", "quantization")]
    flags = ["-std=c++17", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", f"-I{runtime}"]
    flags += [f"-I{runtime}/include", "-fsanitize=undefined,float-cast-overflow"]
    own = Path(__file__).with_name("tensor_from_c.cpp")
    subprocess.run(["g++", *flags, own, *sources, "-o", library], check=True)
    loaded = ctypes.CDLL(library)
    loaded.name_of.restype, loaded.convert.restype = ctypes.c_char_p, ctypes.c_bool
    numbers = {loaded.name_of(number).decode(): number for number in range(32)}

    def call(into, stored, real, scale=0, zero=0):
        tensor = (numbers[stored.dtype.name], stored.ctypes, stored.size)
        if loaded.convert(into, *tensor, ctypes.c_float(scale), zero, real.ctypes, real.size):
            return stored if into else real
        return None

    return call


@pytest.mark.parametrize(("dtype", "zero"), [("int8", -3), ("uint8", 131), ("int16", 0)])
def test_quantising_is_litert_s(convert, dtype, zero, capfd):
    scale = 0.0625 if dtype == "int16" else 0.3
    halves = (np.arange(-200, 200) + 0.5) * scale
    real = np.float32([*np.random.default_rng(0).normal(0, 40, 1000), *halves, 3000, -3000])
    net = Net()
    stored = net.op(
        "QUANTIZE", [net.input(real.size)], net.tensor(real.shape, dtype, (scale, zero))
    )
    (expected,) = reference_outputs(net.finish(stored), [real])
    np.testing.assert_array_equal(
        convert(True, np.zeros_like(expected), real, scale, zero), expected
    )
    back = convert(False, expected, real, scale, zero)
    np.testing.assert_array_equal(back, (np.float32(expected) - zero) * np.float32(scale))
    assert "runtime error" not in capfd.readouterr().err


@pytest.mark.parametrize("dtype", INTEGERS)
def test_plain_integers_are_rounded_and_held_to_their_range(convert, dtype, capfd):
    real, ends = np.float32([2.5, 99.4, np.nan, 1e30, -1e30, np.inf]), np.iinfo(dtype)
    stored = convert(True, np.zeros(real.size, dtype), real)
    assert stored.tolist() == [3, 99, 0, ends.max, ends.min, ends.max]
    np.testing.assert_array_equal(convert(False, stored, real), np.float32(stored))
    assert "runtime error" not in capfd.readouterr().err


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_every_half_and_all_between_them(convert, capfd):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    exact = convert(False, halves, np.zeros(halves.size, np.float32))
    np.testing.assert_array_equal(exact, np.float32(halves))
    between = (exact[:-1] + exact[1:]) / 2
    real = np.float32([*exact, *between, *np.nextafter(between, 0), 65519, 65520, 1e30, 1e-30])
    stored = convert(True, np.zeros(real.size, np.float16), real)
    np.testing.assert_array_equal(stored, np.float16(real))
    assert "runtime error" not in capfd.readouterr().err


@pytest.mark.parametrize("dtype", ["bool", "float32", "float64"])
def test_other_types_are_cast(convert, dtype):
    real = np.float32([0, 0.25, -7])
    np.testing.assert_array_equal(convert(True, np.zeros(3, dtype), real), real.astype(dtype))


def test_another_count_and_complex_numbers_are_refused(convert):
    assert convert(True, np.zeros(3, np.int8), np.zeros(4, np.float32)) is None
    assert convert(False, np.zeros(3, np.complex64), np.zeros(3, np.float32)) is None
