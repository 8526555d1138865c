"""What a command of the compiler driver depends on, beside the files that it reports."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from armnn_deploy.base import process

_VARIABLES = (
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SOURCE_DATE_EPOCH"),
    *("LIBRARY_PATH", "LD_RUN_PATH", "LDEMULATION", "GNUTARGET"),
    *("COMPILER_PATH", "GCC_EXEC_PREFIX", "GCC_ROOT", "BINUTILS_ROOT"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD"),
)
_TOOL = re.compile(r"(^|-)(as|ld|gcc|[gc]\+\+|cc1\w*|collect2|lto1|lto-wrapper)($|[.-])")
# Their values are not read: a file that the command writes, or text.
_NOT_READ = re.compile(r"-o$|-D|-MF|--?Map|--?dependency-file|--?out-implib|-f\w+-prefix-map")


def variables() -> dict[str, str]:
    """The part of the environment that steers GCC, the assembler and the linkers."""
    steering = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    # Another shell or virtual environment is no reason to build again.
    return steering | {"PATH": ":".join(filter(_holds_tools, os.get_exec_path()))}


def _holds_tools(folder: str) -> bool:
    with suppress(OSError):
        return any(map(_TOOL.search, os.listdir(folder)))  # noqa: PTH208
    return False


def ask(command: process.Command, work: Path) -> process.Outcome:
    return process.run(command, cwd=work, env={"LC_ALL": "C", "PWD": str(work)})


@dataclass(frozen=True)
class Invocation:
    commands: list[list[str]]
    """Those that the driver would run."""
    files: set[str]
    """The programs, and each file that an argument names: a script, a plugin, a response file."""
    folders: set[str]
    """Where programs and libraries are looked for, and each other path that an argument names."""
    names: set[str]
    """Of the programs, and of the driver's own `specs`."""

    @classmethod
    def of(cls, command: Sequence[str], work: Path, launcher: Sequence[str] = ()) -> "Invocation":
        said = ask([*command, "-###"], work).stderr
        commands = [_words(line) for line in said.splitlines() if line.startswith(" ")]
        programs = [shutil.which(words[0]) or words[0] for words in (command, *commands)]
        specs = re.findall(r"^Reading specs from (.*)", said, re.MULTILINE)
        named = {*programs, *specs}.union(*map(_paths_in, (launcher, command, *commands)))
        files = {path for path in named if (work / path).is_file()}

        listed = ask([*command, "-print-search-dirs"], work).stdout
        lists = re.findall(r"^(?:programs|libraries): =(.*)", listed, re.MULTILINE)
        folders = {*":".join(lists).split(":"), *os.get_exec_path(), *(named - files)}
        words = [word for each in commands for word in each]
        roots = [word.removeprefix("--sysroot=") for word in words if word.startswith("--sysroot=")]
        folders |= {root + word[3:] for root in roots for word in words if word.startswith("-L=")}
        names = {"specs", *(Path(program).name for program in programs)}
        return cls(commands, files, folders, names)


def _words(line: str) -> list[str]:
    words = re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', line)
    return [re.sub(r"\\(.)", r"\1", quoted) or bare for quoted, bare in words]


def _paths_in(words: Iterable[str], within: tuple[str, ...] = ()) -> Iterator[str]:
    """The absolute ones. A relative path is in the work folder, which holds nothing of a user's."""
    pieces = [
        piece
        for word in words
        for piece in (word.split(",") if re.match("-W[alp],", word) else [word])
    ]
    for before, piece in pairwise(["", *pieces]):
        match = re.fullmatch(r"(-[^/]*|@|)(/.*)", piece, re.DOTALL)
        if not match or _NOT_READ.match(match[1]) or _NOT_READ.fullmatch(before):
            continue
        yield (path := match[2])
        if match[1] == "@" and path not in within and Path(path).is_file():
            text = os.fsdecode(Path(path).read_bytes())
            try:
                inner = shlex.split(text)
            except ValueError:  # GCC lets a quote stay open
                inner = text.split()
            yield from _paths_in(inner, (*within, path))


def unescaped(word: str) -> str:
    """A path as Make would read it from a dependency file."""
    word = re.sub(r"(\\*)\1\\([ \t])", r"\1\2", word)
    return re.sub(r"\\([#:])", r"\1", word).replace("$$", "$")


def prerequisites(dependency_file: Path) -> set[str]:
    """Those of the first rule, as the compiler and the assembler write it."""
    rule = os.fsdecode(dependency_file.read_bytes()).replace("\\\n", " ").partition("\n")[0]
    return set(map(unescaped, re.findall(r"(?:\\.|[^ \\])+", rule.partition(": ")[2])))


def names_under(folders: Iterable[str], files: Iterable[str]) -> set[str]:
    """Each name by which a search of `folders` may have led to one of `files`."""
    starts = {folder.rstrip("/") + "/" for folder in folders if folder.strip("/")}
    return {it.removeprefix(start) for it in files for start in starts if it.startswith(start)}


def outside(work: Path, paths: Iterable[str]) -> set[str]:
    """Those that are not in the work folder, or that a link leads out of it."""
    inside = (f"{work}/", f"{work.resolve()}/")
    places = (
        it if it.startswith("/") and not it.startswith(inside) else os.path.realpath(work / it)
        for it in paths
    )
    return {place for place in places if not f"{place}/".startswith(inside)}
