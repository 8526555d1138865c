"""Shared, whole-archive, selective and pruned: one application and toolchain, linked four ways.

    .venv/bin/python bench/link_modes.py MODEL... [--chart docs/images/sizes.svg]

The four are compared on the first model. Every model gets a pruned build of its own.
"""

import json
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click
import jinja2
from elftools.elf.elffile import ELFFile

from armnn_deploy.base import process
from armnn_deploy.base.files import write_atomically
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from common import instructions

BOARD = load_board("armv7-wandboard")
INFERENCES = 20
SYSTEM_LIBRARIES = ("libstdc++.so.6", "libm.so.6", "libgcc_s.so.1", "libc.so.6")

CHART = """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 {{ 44 + 34 * bars | length }}"
     font-family="sans-serif" font-size="14" role="img">
<title>Bytes to deploy</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
<text x="12" y="24" fill="#222" font-weight="bold">Bytes to deploy for {{ model }}, armv7</text>
{% for name, size in bars.items() %}
{% set y, width = 38 + 34 * loop.index0, (410 * size / (bars.values() | max)) | round | int %}
<text x="116" y="{{ y + 17 }}" text-anchor="end" fill="#222">{{ name }}</text>
<rect x="126" y="{{ y }}" width="{{ width }}" height="24"
      fill="{{ '#1a7f5a' if loop.last else '#8c99a6' }}"/>
<text x="{{ 134 + width }}" y="{{ y + 17 }}" fill="#222">{{ "{:,}".format(size) }}</text>
{% endfor %}
</svg>
"""


@dataclass(frozen=True)
class Build:
    folder: Path
    seconds: float

    @property
    def program(self) -> Path:
        return self.folder / "armnn-run"

    @property
    def files(self) -> list[Path]:
        return [self.program, *self.folder.glob("*.so")]

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)


def build(folder: Path, *arguments: str) -> Build:
    command = [sys.executable, "-m", "armnn_deploy", "build", "--target", BOARD.name]
    start = time.monotonic()
    process.run([*command, "--out", str(folder), *arguments]).require()
    return Build(folder, time.monotonic() - start)


def per_inference(qemu: Qemu, built: Build, model: Path) -> int:
    """The mean of many, since starting up does not count quite the same twice."""
    short, long = (
        instructions(qemu, built.program, [str(model), "--threads=1", f"--repeat={repeat}"])
        for repeat in (2, 2 + INFERENCES)
    )
    return (long - short) // INFERENCES


def work_ratio(qemu: Qemu, built: Build, other: Build, model: Path) -> str:
    return f"{per_inference(qemu, built, model) / per_inference(qemu, other, model):.3f}"


def peak_memory(qemu: Qemu, built: Build, model: Path) -> int:
    """All that is mapped from files, as if all of it were resident, and the heap at its peak."""
    report = built.folder / "report.json"
    qemu.run(built.program, [str(model), "--report", str(report)], timeout=None).require()
    files = built.files
    if len(files) > 1:
        files += map(probe_target(BOARD).library, SYSTEM_LIBRARIES)
    total: int = json.loads(report.read_bytes())["peak_heap_bytes"]
    for file in files:
        with file.open("rb") as stream:
            total += sum(segment["p_memsz"] for segment in ELFFile(stream).iter_segments("PT_LOAD"))
    return total


def print_table(headings: list[str], rows: list[list[str | int]]) -> None:
    texts = [[f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in rows]
    for cells in (headings, ["---", *["---:"] * (len(headings) - 1)], *texts):
        print("|", " | ".join(cells), "|")
    print()


@click.command(help=__doc__)
@click.argument("models", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--chart", type=click.Path(path_type=Path), help="Draw the sizes into this SVG file.")
def main(models: tuple[Path, ...], chart: Path | None) -> None:
    qemu = Qemu(BOARD, probe_target(BOARD).runtime_root)
    first = models[0]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ways = {
            "shared": build(scratch / "shared", "--shared"),
            "whole-archive": build(scratch / "whole", "--link", "whole-archive"),
            "selective": build(scratch / "selective"),
        }
        pruned = {model: build(scratch / model.stem, "--model", str(model)) for model in models}
        ways["pruned"] = pruned[first]

        print_table(
            ["Link", "Bytes to deploy", "Peak memory", "Start-up instructions"],
            [
                [
                    way,
                    it.size,
                    peak_memory(qemu, it, first),
                    instructions(qemu, it.program, ["--list-backends"]),
                ]
                for way, it in ways.items()
            ],
        )
        print_table(
            ["Model", "Pruned bytes", "Seconds to build", "Instructions, pruned / selective"],
            [
                [
                    model.stem,
                    it.size,
                    round(it.seconds),
                    work_ratio(qemu, it, ways["selective"], model),
                ]
                for model, it in pruned.items()
            ],
        )
        if chart:
            template = jinja2.Template(CHART, autoescape=True, trim_blocks=True)
            bars = {way: built.size for way, built in ways.items()}
            write_atomically(chart, template.render(model=first.stem, bars=bars))


if __name__ == "__main__":
    main()
