"""What a program under QEMU finds in /proc and /sys: the board's CPU, and not this machine's.

ACL and XNNPACK pick kernels by the core that Linux names there. `qemu -L FOLDER` serves an absolute
path from FOLDER if it exists there, and takes one folder only, which must also hold the libraries.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from armnn_deploy.base.files import locked
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.store import digest
from armnn_deploy.device.cores import Core, core_named, core_of
from armnn_deploy.target.board import Board
from armnn_deploy.target.extensions import ARMV8_0_CORES

_CPUS = "sys/devices/system/cpu"
_UNKNOWN = Core(0, {})


def shown_core(board: Board) -> Core:
    """ACL uses the dot products of a core that it knows, even where the emulated one lacks them."""
    own = core_of(board)
    emulates_less = _emulated(board) in ARMV8_0_CORES and own not in map(core_named, ARMV8_0_CORES)
    return (None if emulates_less else own) or core_named(_emulated(board)) or _UNKNOWN


def cpu_option(board: Board) -> str:
    """Later QEMUs write /proc/cpuinfo themselves, whatever -L has, from the ID register."""
    core = shown_core(board)
    is_right = core in (core_named(_emulated(board)), _UNKNOWN)
    return board.qemu_cpu if is_right else f"{board.qemu_cpu},midr={core.midr:#x}"


def cpu_files(board: Board, host_cpus: int) -> dict[str, str]:
    """ACL looks a thread's core up by its number, and QEMU tells it the number on this machine."""
    core, is_armv7 = shown_core(board), board.arch == "armv7"
    # A 32-bit Linux names its cores only in cpuinfo, and ACL has no kernels for an Armv7 core.
    numbers = board.cores if is_armv7 and not core.is_armv8 else max(board.cores, host_cpus)
    identity = f"CPU implementer\t: 0x41\nCPU architecture: {7 if is_armv7 else 8}\n"
    identity += (
        f"CPU variant\t: {core.variant:#x}\nCPU part\t: {core.part:#05x}\nCPU revision\t: 0\n"
    )
    listed = range(numbers if is_armv7 else board.cores)
    return {
        "proc/cpuinfo": "".join(f"processor\t: {number}\n{identity}\n" for number in listed),
        f"{_CPUS}/kernel_max": f"{board.cores - 1}\n",
        f"{_CPUS}/possible": f"0-{board.cores - 1}\n",
        f"{_CPUS}/online": f"0-{board.cores - 1}\n",
        f"{_CPUS}/present": f"0-{numbers - 1}\n",
        **{
            f"{_CPUS}/cpu{number}/regs/identification/midr_el1": f"{core.midr:#018x}\n"
            for number in range(0 if is_armv7 else numbers)
        },
    }


def shown_root(board: Board, runtime_root: Path | None) -> Path:
    """The folder for -L, in the cache: the CPU's files, and links to all of `runtime_root`."""
    files = cpu_files(board, max(os.sched_getaffinity(0)) + 1)
    source = runtime_root.resolve() if runtime_root else Path("/")
    links = sorted(_to_link(source, source))
    root = cache_home() / "tools" / "roots" / digest(files, source, links)[:16]
    if root.exists():
        return root
    root.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        new = Path(scratch, "root")
        for name in (*files, *map(str, links)):
            (new / name).parent.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (new / name).write_text(text)
        for link in links:
            (new / link).symlink_to(source / link)
        with locked(root.parent / "lock", "QEMU's folders"):
            if not root.exists():
                new.rename(root)
    return root


def _emulated(board: Board) -> str:
    return board.qemu_cpu.partition(",")[0]


def _to_link(root: Path, folder: Path) -> Iterator[Path]:
    """A link in place of /tmp, or of a folder above `root`, would lead `realpath` astray."""
    if root == Path("/") or not os.access(folder, os.R_OK | os.X_OK):
        return
    for path in folder.iterdir():
        name = path.relative_to(root)
        if name.parts[0] in ("proc", "sys"):
            continue
        stays_a_folder = folder == root or root.is_relative_to("/" / name)
        if stays_a_folder and path.is_dir() and not path.is_symlink():
            yield from _to_link(root, path)
        else:
            yield name
