"""The `zig` toolchain: Zig's clang, lld, musl and libc++, laid out as an ordinary clang.

`zig c++` itself will not do: it takes other CPU flags than clang does, and refuses linker options
such as -Map. So it only builds the libraries, and shows where their headers are.
"""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import HostError
from armnn_deploy.base.files import locked
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.progress import say
from armnn_deploy.elf.archive import archive_of, read_members
from armnn_deploy.target.board import Board

VERSION = "0.17.1"
MUSL_VERSION = "1.2.5"
_LAYOUT = 1
"""Raise it with any change to what this module writes."""

# Each library, and those of Zig's that it is made of. Zig has rewritten parts of musl.
_LIBRARIES = {
    "libc.a": ("libc.a", "libzigc.a"),
    "libc++.a": ("libc++.a", "libc++abi.a"),
    "libunwind.a": ("libunwind.a",),
    # musl has all of these in its libc.
    **{f"lib{name}.a": () for name in ("crypt", "dl", "m", "pthread", "resolv", "rt", "util")},
}
_EMPTY_OBJECTS = ("crti.o", "crtn.o", "crtbeginT.o", "crtend.o")


def installation() -> Path:
    return cache_home() / "toolchains" / f"zig-{VERSION}" / "ziglang"


def compiler_of(board: Board) -> Path:
    """Where it is, or will be."""
    name = f"zig-{VERSION}-{_triple(board)}-{_LAYOUT}"
    return installation().parents[1] / name / "bin" / "clang++"


def provide_compiler(board: Board) -> Path:
    compiler = compiler_of(board)
    if not compiler.exists():
        with locked(installation().parents[1] / "lock", "the Zig toolchain"):
            if not installation().exists():
                _install()
            if not compiler.exists():
                say(f"Building musl and libc++ for {_triple(board)}, once")
                with _becoming(compiler.parents[1]) as root:
                    _lay_out(board, root)
    return compiler


def _triple(board: Board) -> str:
    if board.arch == "armv7":
        return f"arm-linux-musleabi{'hf' if board.float_abi == 'hard' else ''}"
    return f"{board.arch}-linux-musl"


@contextmanager
def _becoming(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `folder` if the block succeeds."""
    made = folder.with_name(f".{folder.name}")
    shutil.rmtree(made, ignore_errors=True)  # what an interrupted run left
    made.mkdir()
    yield made
    made.rename(folder)


def _install() -> None:
    say(f"Installing ziglang {VERSION} (410 MB) into {installation().parent}")
    with _becoming(installation().parent) as folder:
        options = ["--no-deps", "--no-compile", "--only-binary=:all:", f"--target={folder}"]
        pip = process.run([*process.python_tool("pip"), "install", *options, f"ziglang=={VERSION}"])
        if not pip.ok:
            raise HostError(
                f"cannot install ziglang {VERSION}: {pip.last_words}",
                "Check the network and the free space. Without a network, put its wheel in a "
                "folder, and name that in PIP_FIND_LINKS with PIP_NO_INDEX=1.",
            )


def _lay_out(board: Board, root: Path) -> None:
    scratch, lib = root / "scratch", root / "lib"
    scratch.mkdir()
    (scratch / "lib").symlink_to(installation() / "lib")
    (scratch / "main.cpp").write_text("int main() {}\n")
    (scratch / "start.c").write_text("void _start(void) {}\n")
    target = ("-target", re.sub("^arm-", "thumb-", _triple(board)))
    small = _commands(["c++", *target, "-Os", "main.cpp"], scratch)
    # Built for size, memcpy and memset would move a byte at a time.
    fast = _commands(["build-exe", *target, "-OReleaseFast", "-fstrip", "start.c"], scratch)
    built = {Path(word).name: scratch / word for word in small[-1]}
    builtins = next(scratch / word for word in fast[-1] if word.endswith("/libcompiler_rt.a"))

    files = {lib / name: [built[it] for it in parts] for name, parts in _LIBRARIES.items()}
    triple = _triple(board).replace("-linux", "-unknown-linux")
    files[lib / triple / "libclang_rt.builtins.a"] = [builtins]
    for path, parts in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(archive_of([member for part in parts for member in read_members(part)]))
    built["crt1.o"].rename(lib / "crt1.o")

    compilation = next(words for words in small if "main.cpp" in words)
    _write_programs(root / "bin", triple, compilation)
    for name in _EMPTY_OBJECTS:
        process.run([root / "bin/clang", "-c", "-xc", "/dev/null", "-o", lib / name]).require()
    shutil.rmtree(scratch)


def _commands(arguments: Sequence[str], scratch: Path) -> list[list[str]]:
    """Those that Zig runs for these arguments. The link is the last."""
    variables = {
        **dict.fromkeys(("ZIG_VERBOSE_CC", "ZIG_VERBOSE_LINK"), "1"),
        **dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), "cache"),
        "ZIG_LIB_DIR": "lib",  # it prints paths without quotes, and ours may have spaces
    }
    outcome = process.run([installation() / "zig", *arguments], cwd=scratch, env=variables)
    if not outcome.ok:
        raise HostError(f"zig {outcome.ending}: {outcome.last_words}")
    return [line.split() for line in outcome.stderr.splitlines()]


def _write_programs(folder: Path, triple: str, compilation: list[str]) -> None:
    headers = [path for option, path in pairwise(compilation) if option == "-isystem"]
    for_cxx = [path for path in headers if "/libcxx" in path]
    defines = [it for it in compilation if it.startswith(("-D_LIBCPP", "-D_LIBCXX"))]
    common = [
        f"--target={triple} --no-default-config -nostdinc",
        # They come after a user's own folders, as a compiler's own do.
        *(f'-idirafter "$zig/{path}"' for path in headers if path not in for_cxx),
        '-ffile-prefix-map="$zig"=zig -fno-pie -funwind-tables',
        '--sysroot="$root" -resource-dir="$root" -B"$root/bin"',
        "-static -fuse-ld=lld -rtlib=compiler-rt -unwindlib=libunwind",
    ]
    cxx = ["-stdlib=libc++", *defines, *(f'-stdlib++-isystem "$zig/{it}"' for it in for_cxx)]
    quiet = ("--start-no-unused-arguments", "--end-no-unused-arguments")
    programs = {
        "clang": ["clang", quiet[0], *common, quiet[1]],
        "clang++": ["clang --driver-mode=g++", quiet[0], *common, *cxx, quiet[1]],
        **{name: [name] for name in ("ar", "ld.lld", "ranlib")},
    }
    zig = installation().relative_to(installation().parents[1])
    folder.mkdir()
    for name, words in programs.items():
        command = " \\\n    ".join(['exec "$zig/zig"', *words, '"$@"'])
        (folder / name).write_text(
            f'#!/bin/sh\nroot=$(readlink -f "$0")\nroot=${{root%/bin/*}}\nzig=${{root%/*}}/{zig}\n'
            f"{command}\n"
        )
        (folder / name).chmod(0o755)
