"""Counting the instructions that a program executes under QEMU. They are not cycles or time."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import replacing, sha256_of
from armnn_deploy.base.locations import cache_home
from armnn_deploy.device.qemu import Qemu

_SOURCE = Path(__file__).with_name("count_instructions.c")


class RunFailed(DeployError):
    """The program that was to be measured did not succeed."""

    def __init__(self, program: Path, outcome: process.Outcome) -> None:
        super().__init__(f"{program.name} {outcome.ending}\n{outcome.stderr}".strip())


@dataclass(frozen=True)
class Count:
    total: int
    """From the first instruction to the last, over all threads."""
    marks: tuple[tuple[int, int], ...]
    """Each arrival at a marked address, in order: the address, and the total until then."""
    outcome: process.Outcome


def count_instructions(
    qemu: Qemu,
    program: Path,
    arguments: Sequence[str],
    *,
    marks: Iterable[int] = (),
    folder: Path | None = None,
    timeout: float | None,
) -> Count:
    """Run `program`, which must succeed. `marks` are the addresses of functions."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "counts")
        settings = [
            f"file={_plugin(qemu.board.qemu_program)}",
            f"out={log}",
            # The lowest bit of a function's address only says that it is Thumb code.
            *(f"mark={address}" for address in sorted({address & ~1 for address in marks})),
        ]
        option = ",".join(setting.replace(",", ",,") for setting in settings)
        counting = replace(qemu, options=(*qemu.options, "-plugin", option))
        outcome = counting.run(program, arguments, folder=folder, timeout=timeout)
        if not outcome.ok:
            raise RunFailed(program, outcome)
        *arrivals, (_, total) = (line.split() for line in log.read_text().splitlines())
    return Count(int(total), tuple((int(at), int(count)) for at, count in arrivals), outcome)


@cache
def _plugin(emulator: str) -> Path:
    if "-plugin" not in process.run([emulator, "-h"]).stdout:
        raise InputError(
            f"{emulator} was built without plugins, so it cannot count instructions",
            "Install Debian's qemu-user package, or build QEMU with --enable-plugins.",
        )
    version = process.run([emulator, "-version"]).require().stdout
    # QEMU refuses a plugin that claims an interface newer than its own, or, from 9, older than 2.
    interface = 2 if int(re.findall(r"\d+(?=\.)", version)[0]) >= 9 else 1
    plugin = cache_home() / "plugins" / f"count-{interface}-{sha256_of(_SOURCE)[:16]}.so"
    if not plugin.exists():
        with replacing(plugin) as scratch:
            flags = ["-O2", "-shared", "-fPIC", f"-DPLUGIN_API_VERSION={interface}"]
            process.run(["cc", *flags, _SOURCE, "-o", scratch]).require()
    return plugin
