"""The files that a link's arguments bring in, apart from the C and C++ runtime."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from armnn_deploy.target.target import Target

_RUNTIME = re.compile(r"c|m|mvec|dl|rt|pthread|util|resolv|anl|(std|sup)?c\+\+(fs|abi)?|gcc(_eh)?")
_TAKES_A_PATH = ("-L", "-B", "-l", "--sysroot")


def spelled_out(words: Sequence[str], target: Target, *, static: bool) -> list[str]:
    """The same link, with each response file read and each -lNAME of an archive as its path."""
    words = list(_joined(_expanded(words)))
    pieces = [piece for word in words for piece in word.removeprefix("-Wl,").split(",")]
    folders = [Path(piece[2:]) for piece in _joined(iter(pieces)) if piece.startswith("-L/")]

    def resolved(word: str) -> str:
        if not (static and word.startswith("-l")) or _RUNTIME.fullmatch(word[2:]):
            return word
        name = word[3:] if word.startswith("-l:") else f"lib{word[2:]}.a"
        places = (*(folder / name for folder in folders), target.library(name))
        return next((str(path) for path in places if path.is_file()), word)

    return [
        ",".join(map(resolved, word.split(","))) if word.startswith("-Wl,") else resolved(word)
        for word in words
    ]


def split_path(word: str) -> Iterator[tuple[str, Path | None]]:
    """For each part of a word, its text up to an absolute path, and that path."""
    for piece in word.split(",") if word.startswith("-Wl,") else [word]:
        found = re.fullmatch(r"(-[^/]*|)(/.*)", piece, re.DOTALL)
        yield (found[1], Path(found[2])) if found else (piece, None)


def outside_libraries(words: Sequence[str]) -> list[Path]:
    """Among words that are `spelled_out`, the objects and libraries outside the work folder."""
    paths = (path for word in words for _, path in split_path(word) if path and path.is_file())
    return list(dict.fromkeys(it for it in paths if re.search(r"\.(a|o|so[.\d]*)$", it.name)))


def _expanded(words: Sequence[str]) -> Iterator[str]:
    for word in words:
        if word.startswith("@/"):
            yield from _expanded(shlex.split(os.fsdecode(Path(word[1:]).read_bytes())))
        else:
            yield word


def _joined(words: Iterator[str]) -> Iterator[str]:
    """An option and its value as one word."""
    for before, word in pairwise(["", *words]):
        if before in _TAKES_A_PATH:
            yield f"{before}{'=' if before.startswith('--') else ''}{word}"
        elif word not in _TAKES_A_PATH:
            yield word
