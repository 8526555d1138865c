"""The relink kit: all that a static program was linked from, but the C and C++ runtime.

The LGPL gives whoever gets the program the right to link it with a glibc of their own.
"""

import re
import shlex
import tempfile
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.templates import render
from armnn_deploy.elf.archive import archive_of, read_members
from armnn_deploy.link.plan import LinkPlan
from armnn_deploy.link.plan_tools import LINKER_NAMES
from armnn_deploy.ship.link_files import spelled_out, split_path
from armnn_deploy.target.target import Target

SCRIPT = "relink.sh"

# The script chooses the linker, makes one group of everything, and weakens the runtime anew.
_LEFT_TO_THE_SCRIPT = re.compile(r"-Blinker/|-fuse-ld=lld|-Lweakened|-Wl,--(start|end)-group")
_FOLDING = re.compile(r",--icf=\w+")


def relink_kit(plan: LinkPlan, work: Path, target: Target) -> dict[str, bytes]:
    binary = next(it for it in plan.binaries if "-shared" not in it.words)
    compiled_here = {*(it.object for it in plan.compilations), *(it.path for it in plan.archives)}
    files = {
        name: _without_lines(work / name, plan) if name in compiled_here else _whole(work / name)
        for name in binary.files
    }
    weakened = {}
    for archive in plan.edited_archives:
        if archive.path in binary.also_reads and archive.weakened_symbols:
            weakened[Path(archive.path).name] = archive.weakened_symbols
            files[archive.weakened_symbols] = (work / archive.weakened_symbols).read_bytes()

    outside: dict[Path, str] = {}
    words = spelled_out(binary.words, target, static=True)
    words = [_relocated(word, outside) for word in words if not _LEFT_TO_THE_SCRIPT.fullmatch(word)]
    script = render(
        "relink.sh.j2",
        name=binary.name,
        target=target,
        compiler="clang++" if target.is_clang else f"{target.triple}-g++",
        linker_names=LINKER_NAMES,
        board_flags=shlex.join(filter(None, (_relocated(it, outside) for it in target.flags))),
        folding="".join(_FOLDING.findall(" ".join(words))),
        words=[_FOLDING.sub("", word) for word in words if word],
        weakened=weakened,
        quoted=shlex.quote,
    )
    copies = {name: _whole(path) for path, name in outside.items()}
    return {**files, **copies, SCRIPT: script.encode(errors="surrogateescape")}


def _relocated(word: str, outside: dict[Path, str]) -> str:
    """Its files become copies, which `outside` gains. One that names a folder to search is ""."""
    pieces = []
    for text, path in split_path(word):
        if path and path.is_file():
            pieces.append(text + outside.setdefault(path, f"more/{len(outside) + 1}/{path.name}"))
        elif not (path and text.startswith(("-L", "-B", "-I", "-isystem", "--sysroot"))):
            pieces.append(f"{text}{path or ''}")
    return "" if pieces == ["-Wl"] else ",".join(pieces)


def _whole(path: Path) -> bytes:
    """A thin archive only points to its objects."""
    content = path.read_bytes()
    return archive_of(read_members(path)) if content.startswith(b"!<thin>\n") else content


def _without_lines(path: Path, plan: LinkPlan) -> bytes:
    """A link needs no debug information, which would tell of the sources."""
    with tempfile.TemporaryDirectory(prefix="armnn-deploy-") as scratch:
        copy = Path(scratch, path.name)
        process.run([plan.objcopy, "-D", "--strip-debug", path, copy]).require()
        return copy.read_bytes()
