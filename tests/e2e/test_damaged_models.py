"""A damaged model gives an error, never a crash. `support/fuzzing.py` has the long run."""

from collections import Counter

import pytest

from armnn_deploy.model.trailer import with_placement
from support import fuzzing
from support.models import Net
from support.projects import dense_model
from support.tool import emulate


def kinds(outcomes):
    return Counter(outcome.split()[0] for outcome in outcomes)


@pytest.mark.parametrize(
    ("models", "count"), [(fuzzing.plain_models, 1500), (fuzzing.adapted_models, 300)]
)
def test_no_mutant_crashes_under_the_sanitizer(models, count):
    results = {name: outcome for name, _, outcome in fuzzing.fuzz(models(), count, seed=0)}
    assert {name: it for name, it in results.items() if it.startswith("crashed")} == {}
    counted = kinds(results.values())
    assert min(counted["ran"], counted["refused"]) > count / 10


def test_no_sound_model_is_taken_for_damaged():
    models = fuzzing.plain_models() | fuzzing.adapted_models()
    outcomes = dict(zip(models, fuzzing.outcomes([*models.values()]), strict=True))
    assert [name for name, it in outcomes.items() if "corrupt" in it or "crashed" in it] == []


@pytest.mark.parametrize("kind", ["plain", "adapted"])
def test_any_change_to_a_file_of_ours_is_refused(kind):
    plain = with_placement(dense_model(), {0: "CpuRef"})
    file = plain if kind == "plain" else fuzzing.adapted_models()["spectrogram"]
    places = [*range(0, len(file), len(file) // 200), *range(len(file) - 40, len(file))]
    flipped = [file[:at] + bytes([file[at] ^ 1]) + file[at + 1 :] for at in places]
    # Cut at the very start of its trailer, it is a sound file of plain TFLite.
    cut = [file[:at] for at in places if at != file.rindex(b"ADPLACE1", 0, -8)]
    whole, *damaged = fuzzing.outcomes([file, file + b"\n", *flipped, *cut])
    assert whole.startswith("ran")
    assert set(damaged) == {"refused the model is truncated or corrupt"}


def test_the_ports_are_those_of_the_file_that_was_loaded():
    def model(depth, scale, zero):
        net = Net("int8")
        x = net.input(1, depth, quantization=net.quantization(scale, zero))
        return net.finish(net.unary("TANH", x))

    assert fuzzing.outcomes([model(4, 0.5, 3), model(6, 0.25, -7)]) == [
        "ran [1,4,]*0.500000+3 [1,4,]*0.007812+0",
        "ran [1,6,]*0.250000+-7 [1,6,]*0.007812+0",
    ]


def test_on_the_board_the_runner_says_so(built, tmp_path):
    file = bytearray(with_placement(dense_model(), {}))
    file[len(file) // 2] ^= 1
    (tmp_path / "m.tflite").write_bytes(file)
    done = emulate(built(), "m.tflite", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, "armnn-run: m.tflite is truncated or corrupt\n")
