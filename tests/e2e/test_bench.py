import json
import shlex
import shutil

import jsonschema
import pytest

from support.models import Net
from support.realistic import and_generated, realistic_model
from support.servers import running_sshd
from support.tool import PI4, PI5, ROOT, WANDBOARD, deploy, public_model, slow_on_aarch64

SCHEMA = json.loads((ROOT / "docs/schemas/bench.schema.json").read_text())


def bench(model, *arguments, board=WANDBOARD, **how):
    return deploy("bench", model, "--target", board, *arguments, **how)


def report(model, *arguments, **how):
    document = json.loads(bench(model, "--format", "json", *arguments, **how).stdout)
    jsonschema.validate(document, SCHEMA)
    return document


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Two branches of known, unequal work, which Arm NN runs in another order than the file's."""
    net = Net("int8")
    x = net.input(1, 16, 16, 32)
    deep = net.conv(net.conv(net.pad(x), 32, padding="VALID"), 32, 1)
    shallow = net.conv(x, 32, 2)
    path = tmp_path_factory.mktemp("bench") / "<b>two & branches.tflite"
    path.write_bytes(net.finish(net.binary("ADD", deep, shallow)))
    return path


def test_instructions_go_to_the_operators_that_spend_them(model):
    document = report(model)
    assert document["emulated"]
    tuned, stock = document["measurements"]
    assert (tuned["kernels"], stock["kernels"]) == ("tuned", "stock")
    for measurement in (tuned, stock):
        counts = [op["instructions"] for op in measurement["operators"]]
        pad, by_nine, by_one, by_four, add = counts
        assert by_nine > by_four > by_one > add > pad == 0
        assert sum(counts) + measurement["other_instructions"] == measurement["instructions"]
    products = 16 * 16 * 32 * 32 * 9
    assert 3.5 < products / tuned["operators"][1]["instructions"] < 16 / 3  # NEON's limit


def test_operators_on_another_backend(model):
    (reference,) = report(model, "--backends", "CpuRef", "--stock-kernels")["measurements"]
    _, by_nine, by_one, by_four, _ = (op["instructions"] for op in reference["operators"])
    assert by_nine > by_four > by_one > 16 * 16 * 32 * 32


def test_text_and_html_say_that_counts_are_not_time(model):
    text, page = bench(model).stdout, bench(model, "--format", "html").stdout
    for shown in (text, page):
        assert "not cycles, nor time on the board" in shown
        assert "3 CONV_2D" in shown
    assert "&lt;b&gt;two &amp; branches" in page
    assert "<b>" not in page
    assert page.count('class="bar ') == 2 * 5


@pytest.mark.parametrize(
    "name", and_generated("vww_int8", "resnet8_int8", "vww_f32", "resnet8_f32")
)
def test_tuned_beats_stock_and_threads_add_little(tmp_path, name):
    measurements = report(realistic_model(name, tmp_path), "--threads", "4,1")["measurements"]
    total = {(it["kernels"], it["threads"]): it["instructions"] for it in measurements}
    assert total["tuned", 1] < total["tuned", 4] < 1.15 * total["tuned", 1]
    assert total["tuned", 1] < 0.6 * total["stock", 1]


@pytest.mark.parametrize("board", [*map(slow_on_aarch64, (PI4, PI5))])
@pytest.mark.parametrize("name", ["vww_int8", "resnet8_int8", "vww_f32"])
def test_tuned_beats_acls_assembly_on_aarch64(tmp_path, name, board):
    tuned, stock = report(realistic_model(name, tmp_path), board=board)["measurements"]
    assert (tuned["kernels"], stock["kernels"]) == ("tuned", "stock")
    assert tuned["instructions"] < stock["instructions"]


def test_latency_over_ssh(model):
    with running_sshd() as board:
        document = report(model, *board.options, "--runs", "20", env=board.env)
    assert (document["emulated"], document["runs"]) == (False, 20)
    latency = {(it["kernels"], it["threads"]): it["latency_ms"] for it in document["measurements"]}
    assert list(latency) == [(kernels, n) for kernels in ("tuned", "stock") for n in (1, 2, 4)]
    for times in latency.values():
        assert 0 < times["min"] < times["p50"] < times["p90"] < times["p99"] == times["max"]


def test_a_model_that_cannot_run_is_not_measured():
    document = report(public_model("negative_dimension.tflite"), expect=1)
    assert document["measurements"] == []
    assert any(finding.get("tensor") == "search" for finding in document["findings"])


@pytest.mark.parametrize("threads", ["0", "1,many", "65"])
def test_unusable_thread_counts(model, threads):
    assert "--threads" in bench(model, "--threads", threads, expect=2).stderr


def test_a_run_that_fails_on_the_board_is_not_measured(model):
    script = 'case "$*" in *tflite*) kill -BUS $$;; esac; exec "$@"'
    wrapper = shlex.join(["sh", "-c", script, "sh", shutil.which("qemu-arm")])
    with running_sshd() as board:
        document = report(model, *board.options, "--wrapper", wrapper, env=board.env, expect=1)
    assert document["measurements"] == []
    assert [(it["rule"], it["severity"]) for it in document["findings"]][-2:] == [
        ("not-measured", "error"),
        ("not-measured", "warning"),
    ]
