"""`armnn_deploy::Model`, in one pruned program, on a model of each kind."""

import re
import shutil
from bisect import bisect
from pathlib import Path

import numpy as np
import pytest
from pycxxfilt import demangle

from armnn_deploy.elf.file import Elf
from support import modern
from support.models import Net, reference_interpreter
from support.projects import new_project
from support.tool import WANDBOARD, deploy, emulate


def plain():
    """Large enough for two threads, with kernels that write into parts of one tensor."""
    net = Net("int8")
    x = net.input(1, 24, 24, 8)
    y = net.conv(x, 16)
    joined = net.concat([y, net.pool(y, kernel=3, stride=1)])
    return net.finish(net.dense(net.pool(joined, kernel=8, stride=8), 5))


MODELS = {"plain": plain, "stateful": modern.wake_word, "mixed": modern.spectrogram}
each_model = pytest.mark.parametrize("name", MODELS)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "app"
    new_project(folder, 'models = "*.tflite"', 'link_flags = "-Wl,--icf=none"')
    shutil.copy(Path(__file__).with_name("model_class.cpp"), folder / "src/main.cpp")
    for name, make in MODELS.items():
        (folder / f"{name}.tflite").write_bytes(make())
    assert "warning" not in deploy("build", cwd=folder).stdout
    return folder / "out" / WANDBOARD


def printed(out, mode, name):
    done = emulate(out / "app", mode, out / "models" / f"{name}.tflite")
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@each_model
def test_inputs_and_outputs_are_as_litert_describes_them(out, name):
    litert, expected = reference_interpreter(MODELS[name]()), []
    for port in (*litert.get_input_details(), *litert.get_output_details()):
        like, (scale, zero) = np.zeros(port["shape"], port["dtype"]), port["quantization"]
        facts = (port["name"], like.dtype, like.size, like.nbytes, f"{scale:.9g}", zero)
        expected.append(" ".join(map(str, (*facts, *like.shape))))
    assert printed(out, "describe", name) == expected


@each_model
def test_real_numbers_go_in_and_out_and_a_reset_forgets(out, name):
    litert, expected = reference_interpreter(MODELS[name]()), []
    (source,), (result, *_) = litert.get_input_details(), litert.get_output_details()
    (scale, zero), (step_size, out_zero) = source["quantization"], result["quantization"]
    for step in range(8):
        values = (np.arange(np.prod(source["shape"])) + step) % 7 / 4
        if scale:
            values = np.clip(np.floor(values / scale + 0.5) + zero, -128, 127)
        litert.set_tensor(source["index"], values.astype(source["dtype"]).reshape(source["shape"]))
        litert.invoke()
        expected += [*(np.float32(litert.get_tensor(result["index"])) - out_zero).flat]
    actual = np.float32(printed(out, "stream", name)) / (step_size or 1)
    allowed = 4 if step_size else 1e-4
    assert np.ptp(expected) > 5 * allowed
    np.testing.assert_allclose(actual, expected, rtol=0, atol=allowed)


def test_each_mistake_is_an_exception_that_says_why(out):
    reasons = [
        "has no input 1. It has '",
        "has no output 'absent'",
        "holds int8, not float64",
        "has 4608 values, not 2",
        "cannot read absent.tflite: No such file",
        "no model named 'absent' is embedded",
        "truncated or corrupt",
    ]
    for reason, line in zip(reasons, printed(out, "refuse", "plain"), strict=True):
        assert reason in line


def test_a_profile_has_each_operator_once(out):
    numbers = [re.search(r":0:(\d+)", it)[1] for it in printed(out, "profile", "plain")]
    assert sorted({*numbers}) == ["0", "1", "2", "3", "4"]
    kinds = [line.partition(":")[0] for line in printed(out, "profile", "mixed")]
    assert (kinds.count("RFFT2D"), kinds.count("Conv2D"), kinds.count("ArmNN")) == (1, 1, 0)


@each_model
def test_models_load_and_run_on_several_threads_at_once(out, name):
    assert printed(out, "threads", name) == ["same"] * 4


@each_model
def test_a_warm_run_allocates_nothing_in_our_code(out, name):
    symbols = Elf.open(out / "app.debug").symbols
    functions = sorted((it.value & ~1, it.name) for it in symbols if it.name.startswith("_Z"))

    def allocator(line):
        addresses = (int(word, 16) - 1 for word in line.split())
        names = (functions[bisect(functions, (it + 1,)) - 1][1] for it in addresses)
        library = re.compile(r"_Zn[wa]|_ZN?K?(St|9__gnu_cxx)")
        return demangle(next((name for name in names if not library.match(name)), "_Z1fv"))

    def ours(lines):
        return {it for it in map(allocator, lines) if "armnn_deploy::" in it.partition("(")[0]}

    lines = printed(out, "allocations", name)
    second, warm = lines.index("second"), lines.index("warm")
    assert name != "plain" or ours(lines[1:second])
    assert ours(lines[warm + 1 :]) == set()
