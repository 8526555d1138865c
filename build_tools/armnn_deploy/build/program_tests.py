"""A project's `tests`: its own program, run with each list of arguments."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.progress import say
from armnn_deploy.device.local import local_device
from armnn_deploy.target.application import Application
from armnn_deploy.target.target import Target

_SECONDS = 600
_LINES_SHOWN = 40


def failed_tests(application: Application | None, folder: Path, target: Target) -> list[Finding]:
    """`folder` has the program, and its `models`."""
    if not application or not application.tests:
        return []
    device, findings = local_device(target.board, target.runtime_root), []
    for arguments in application.test_arguments(folder.absolute() / "models"):
        say(f"Testing {shlex.join([application.name, *arguments])}")
        program = folder / application.name
        outcome = device.run(program, arguments, folder=application.root, timeout=_SECONDS)
        if not outcome.ok:
            lines = [
                f"{shlex.join([application.name, *arguments])} {outcome.ending}",
                *_end_of("stdout", outcome.stdout),
                *_end_of("stderr", outcome.stderr),
            ]
            again = shlex.join(device.command(program, arguments))
            fix = f"To repeat it, in {application.root}: {again}"
            findings.append(Finding("test-failed", Severity.ERROR, "\n".join(lines), fix))
    return findings


def summary_rows(
    application: Application | None, failed: Sequence[Finding]
) -> dict[str, list[str]]:
    if not application:
        return {}
    if not (count := len(application.tests)):
        return {"not run": [f"{application.name} itself; list `tests` in the project file"]}
    return {"tests": [f"{application.name} itself passed {count - len(failed)} of {count}"]}


def _end_of(stream: str, text: str) -> list[str]:
    lines = text.splitlines()
    left_out = [f"({len(lines) - _LINES_SHOWN} earlier lines)"] if len(lines) > _LINES_SHOWN else []
    return [f"{stream}: {line}" for line in (*left_out, *lines[-_LINES_SHOWN:])]
