"""Long builds: their output goes to a log, their progress and first error to the user."""

import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.progress import counting

_COUNT = re.compile(r"\[(\d+)/(\d+)\] ")
_ERROR = re.compile(r"\berror\b ?[:\d]|^CMake Error|^ERROR: |^scons: \*\*\*|undefined reference")
_DISK_FULL = re.compile("No space left on device|Disk quota exceeded|disk is full")
_OUT_OF_MEMORY = "Killed signal terminated program"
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
        failed = child.wait() != 0
    if failed:
        raise _diagnose(label, lines, log)


def _diagnose(label: str, lines: list[str], log: Path) -> DeployError:
    where = f"The whole output is in {log}"
    if any(_DISK_FULL.search(line) for line in lines):
        return InputError(
            f"{label} failed: the disk is full",
            f"Free some space, or point ARMNN_DEPLOY_HOME and TMPDIR at another disk. {where}",
        )
    if any(_OUT_OF_MEMORY in line for line in lines):
        return DeployError(
            f"{label} failed: a compiler was killed, most likely for lack of memory",
            f"Close other programs and try again. {where}",
        )
    last = max(0, len(lines) - _LINES_SHOWN)
    first = next((number for number, line in enumerate(lines) if _ERROR.search(line)), last)
    excerpt = "".join(lines[first : first + _LINES_SHOWN]).rstrip()
    return DeployError(f"{label} failed:\n{excerpt}", where)
