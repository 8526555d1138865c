"""The steps of `check`, and the check that `build --model` remembers."""

import hashlib
import importlib.metadata
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from armnn_deploy.base.errors import InputError, suggest
from armnn_deploy.base.files import sha256_of, sha256_of_tree, write_atomically
from armnn_deploy.base.findings import Severity
from armnn_deploy.base.locations import PACKAGE, cache_home
from armnn_deploy.base.progress import say
from armnn_deploy.check import checking, explain
from armnn_deploy.check.checked_model import CheckResult
from armnn_deploy.check.user_inputs import read_samples
from armnn_deploy.device.interface import Device
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.device.ssh import Ssh
from armnn_deploy.link.full_runner import full_runner
from armnn_deploy.link.runner import Runner
from armnn_deploy.model.formats import ONNX_TO_TFLITE, Format, identify
from armnn_deploy.model.graph import Shape, Values
from armnn_deploy.model.model import Candidate, read_candidate
from armnn_deploy.target.board import Board


def read_for_check(path: Path, input_shapes: Mapping[str, Shape]) -> Candidate:
    """All that can be known of a model before anything is built."""
    if identify(path) is Format.ONNX:
        raise InputError(
            f"{path} is an ONNX model; Arm NN is built here for TFLite", ONNX_TO_TFLITE
        )
    return read_candidate(path, input_shapes)


def shapes_by_model(
    paths: Sequence[Path], input_shapes: Mapping[str, Shape]
) -> list[dict[str, Shape]]:
    """For each model, the shapes that name one of its inputs."""
    names = [read_for_check(path, {}).input_names if input_shapes else () for path in paths]
    all_names = {name for inputs in names for name in inputs}
    for name in sorted(input_shapes.keys() - all_names):
        hint = suggest(name, all_names) if all_names else "Name a model with --model."
        raise InputError(f"no model has an input named {name}", hint)
    return [{n: shape for n, shape in input_shapes.items() if n in inputs} for inputs in names]


def fresh_check(
    candidate: Candidate,
    *,
    runner: Path,
    device: Device,
    board: Board,
    backends: Sequence[str],
    own_samples: Values | None = None,
    timeout: float | None = None,
) -> CheckResult:
    if candidate.verdict:
        return checking.refused(candidate)
    say(f"Checking {candidate.name} on {device.description}")
    on_board = Runner(runner, device, tuple(backends), min(board.cores, Runner.MOST_THREADS))
    return checking.check(candidate, on_board, board.memory_mb << 20, own_samples, timeout)


def remembered_check(
    candidate: Candidate, *, runner: Path, device: Device, board: Board, backends: Sequence[str]
) -> CheckResult:
    """`fresh_check`, unless nothing that could change its result has changed."""
    facts = (
        hashlib.sha256(candidate.content).hexdigest(),
        [(op.index, op.name) for op in (*candidate.all_operators, *candidate.graph.operators)],
        candidate.findings,
        sha256_of(runner),
        (device.description, board.cores, board.memory_mb, tuple(backends)),
        # This code is the version of the stored format, and the libraries that of the reference.
        sha256_of_tree(PACKAGE / "model", PACKAGE / "base" / "findings.py"),
        [importlib.metadata.version(name) for name in ("ai-edge-litert", "numpy")],
    )
    stored = cache_home() / "checks" / hashlib.sha256(repr(facts).encode()).hexdigest()
    try:
        result: CheckResult = pickle.loads(stored.read_bytes())
        whole = replace(result.whole, model=candidate.content)
        return replace(result, name=candidate.name, whole=whole)
    except (FileNotFoundError, EOFError, pickle.UnpicklingError):
        result = fresh_check(
            candidate, runner=runner, device=device, board=board, backends=backends
        )
    if not result.timed_out:  # that may have been a busy machine
        without_weights = replace(result, whole=replace(result.whole, model=b""))
        write_atomically(stored, pickle.dumps(without_weights))
    return result


@dataclass(frozen=True)
class CheckRequest:
    model: Path
    board: Board
    backends: Sequence[str]
    input_shapes: Mapping[str, Shape]
    input_files: Sequence[Path]
    forbid_fallback: bool
    stock_kernels: bool
    timeout: float | None
    host: Ssh | None = None


def check_on_board(request: CheckRequest) -> CheckResult:
    """Whatever can be refused without the libraries is, before they are built."""
    candidate = read_for_check(request.model, request.input_shapes)
    if candidate.verdict:
        return checking.refused(candidate)
    own_samples = (
        read_samples(candidate.graph, request.input_files) if request.input_files else None
    )
    checking.refuse_if_too_large(candidate.graph, own_samples)
    runner = full_runner(request.board, stock_kernels=request.stock_kernels)
    if request.host:
        request.host.require_to_run(runner, ["--list-backends"])
    result = fresh_check(
        candidate,
        runner=runner,
        device=request.host or Qemu(request.board),
        board=request.board,
        backends=request.backends,
        own_samples=own_samples,
        timeout=request.timeout,
    )
    return forbidding_fallback(result) if request.forbid_fallback else result


def forbidding_fallback(result: CheckResult) -> CheckResult:
    findings = (
        replace(finding, severity=Severity.ERROR) if finding.rule == explain.FALLBACK else finding
        for finding in result.findings
    )
    return replace(result, findings=tuple(findings))
