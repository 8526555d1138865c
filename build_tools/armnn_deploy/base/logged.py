"""Long builds: their output goes to a log, their progress and first error to the user."""

import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import DeployError, HostError
from armnn_deploy.base.progress import counting

_COUNT = re.compile(r"\[(\d+)/(\d+)\] ")
_ERROR = re.compile(r"\berror\b ?[:\d]|^CMake Error|^ERROR: |^scons: \*\*\*|undefined reference")
_LINK_FAILED = re.compile(r"collect2: .*error|linker command failed")
# GNU ld and mold give most reasons without the word "error".
_LINKER_SAYS = re.compile(r"^(.*[/-])?(ld(\.\w+)?|mold):|:\(\S+\+0x[0-9a-f]+\): ")
_PLACE = re.compile(r": [iI]n function .*:$")
_REMARK = re.compile(r"\b(warning|note):", re.IGNORECASE)
_DISK_FULL = re.compile("No space left on device|Disk quota exceeded|disk is full")
_KILLED = re.compile(
    r"(Killed|Terminated) signal terminated program|terminated with signal (9|15) |Error -(9|15)$"
    r"|virtual memory exhausted|out of memory allocating"
)
_LINES_SHOWN = 4


def run_logged(
    label: str,
    command: process.Command,
    log: Path,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> None:
    """Run a build tool that counts its steps as Ninja does: `[done/total] ...`."""
    log.parent.mkdir(parents=True, exist_ok=True)
    lines = []
    with (
        log.open("w", encoding="utf-8", buffering=1) as record,
        counting(label) as advance,
        process.started(
            command, cwd=cwd, env={"LC_MESSAGES": "C", **(env or {})}, stderr=subprocess.STDOUT
        ) as child,
    ):
        assert child.stdout
        for line in child.stdout:
            record.write(line)
            process.LOG.debug(line.rstrip())
            lines.append(line)
            if count := _COUNT.match(line):
                advance(int(count[1]), int(count[2]))
        outcome = process.Outcome((), child.wait(), "", "")
    if outcome.was_killed_from_outside:
        raise HostError(f"{label} {outcome.ending}")
    if not outcome.ok:
        raise _diagnose(label, lines, log)


def _diagnose(label: str, lines: list[str], log: Path) -> DeployError:
    where = f"The whole output is in {log}"
    if any(_DISK_FULL.search(line) for line in lines):
        return HostError(
            f"{label} failed: the disk is full",
            f"Free some space, or point ARMNN_DEPLOY_HOME and TMPDIR at another disk. {where}",
        )
    if any(map(_KILLED.search, lines)):
        return HostError(
            f"{label} failed: a compiler or a linker was killed, most likely for lack of memory",
            f"Close other programs, or lower ARMNN_DEPLOY_JOBS, and try again. {where}",
        )
    said = [line for line in lines if not _COUNT.match(line)] or lines
    excerpt = "".join(list(dict.fromkeys(said[_first_error(said) :]))[:_LINES_SHOWN]).rstrip()
    return DeployError(f"{label} failed:\n{excerpt}", where)


def _first_error(lines: list[str]) -> int:
    linking = any(map(_LINK_FAILED.search, lines))
    for number, line in enumerate(lines):
        if _LINK_FAILED.search(line):  # the reason is in words of its own, or is a fatal warning
            return max(0, number + 1 - _LINES_SHOWN)
        is_reason = _LINKER_SAYS.search(line) and not (_REMARK.search(line) or _PLACE.search(line))
        if _ERROR.search(line) or (linking and is_reason):
            return number - 1 if number and _PLACE.search(lines[number - 1]) else number
    return max(0, len(lines) - _LINES_SHOWN)
