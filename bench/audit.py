"""CPU time and peak memory of `audit` and `size`, beside `readelf` and `nm` on the same files.

    .venv/bin/python bench/audit.py [FILE...]

With no files it takes the Wandboard's unstripped runner and its libarmnn.a. Each archive is also
measured at ten times its size.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import click

from armnn_deploy.base import process
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.target.board import load_board
from common import runner_for

_BOARD = "armv7-wandboard"
_RUNS = 3

# A child's peak memory starts at its parent's, so a small program does the starting.
_MEASURE = """
import os, sys
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence)
_, status, usage = os.wait4(child, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
sys.exit(os.waitstatus_to_exitcode(status) not in (0, 1))
"""


def cost(command: process.Command) -> tuple[float, float]:
    """CPU seconds and peak MB, of the fastest of several runs."""
    runs = (process.run([sys.executable, "-S", "-c", _MEASURE, *command]) for _ in range(_RUNS))
    figures = (run.require().stdout.split() for run in runs)
    return min((float(seconds), float(megabytes)) for seconds, megabytes in figures)


def tenfold(archive: Path, folder: Path) -> Path:
    larger = folder / f"10x-{archive.name}"
    script = "".join([f"create {larger.name}\n", "addlib one.a\n" * 10, "save\n"])
    (folder / "one.a").unlink(missing_ok=True)
    (folder / "one.a").symlink_to(archive.resolve())
    subprocess.run(["ar", "-M"], input=script, text=True, cwd=folder, check=True)
    return larger


def default_files() -> list[Path]:
    board = load_board(_BOARD)
    archives = Environment(board).libraries.archives
    core = next(path for path in archives if path.name == "libarmnn.a")
    return [Path(f"{runner_for(board)}.debug"), core]


@click.command(help=__doc__)
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(files: tuple[Path, ...]) -> None:
    tool = process.python_tool("armnn_deploy")
    commands = {
        "audit": [*tool, "audit", "--target", _BOARD],
        "size": [*tool, "size"],
        "readelf -aW": ["readelf", "-aW"],
        "nm -C": ["nm", "-C", "--quiet"],
    }
    click.echo(f"| File | MB | {' | '.join(commands)} |\n|---|--:|{'--:|' * len(commands)}")
    with tempfile.TemporaryDirectory() as scratch:
        chosen = list(files) or default_files()
        chosen += [tenfold(path, Path(scratch)) for path in chosen if path.suffix == ".a"]
        for path in chosen:
            costs = (cost([*command, path]) for command in commands.values())
            cells = " | ".join(f"{seconds:.2f} s, {peak:.0f} MB" for seconds, peak in costs)
            click.echo(f"| {path.name} | {path.stat().st_size / 1e6:.1f} | {cells} |")


if __name__ == "__main__":
    main()
