"""What a program says of itself, in an ELF note that stripping leaves in place."""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError, field_serializer

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import sha256_of, sha256_of_tree
from armnn_deploy.base.locations import DATA, PACKAGE
from armnn_deploy.base.store import digest
from armnn_deploy.base.templates import literal, render
from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.notes import RECORD_MARK, RECORD_OWNER
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.pinned.needs import Needs
from armnn_deploy.link.choices import LinkMode
from armnn_deploy.link.planner import Planner
from armnn_deploy.target.board import Board, load_board

_LONGEST = 1 << 16
_DIGITS = 16
_USUAL_BOARDS = {"armv7": "armv7-wandboard", "aarch64": "aarch64-raspberrypi3", "x86_64": "host"}
_USUAL_WITH_EXTENSIONS = "aarch64-raspberrypi5"


class ProgramRecord(BaseModel, frozen=True):
    format: Literal[1]
    release: str
    """Of armnn-deploy."""
    runtime: str
    """A digest of our code in the program, and of the rules that pruned it."""
    armnn: str
    """A digest of Arm NN and ACL."""
    arch: Literal["armv7", "aarch64", "x86_64"]
    board: Board | None = None
    """None without models, since such a program is the same for all boards of a kind."""
    backends: tuple[str, ...]
    checked_on: tuple[str, ...]
    """The backends in their order, before any was left out as unused."""
    stock_kernels: bool
    kept: Needs | None = None
    """None if nothing was pruned."""

    @field_serializer("kept")
    def _in_order(self, kept: Needs | None) -> dict[str, list[str]] | None:
        return {key: sorted(it) for key, it in vars(kept).items() if it} if kept else None


def record_source(
    planner: Planner, checked_on: tuple[str, ...], kept: Needs | None, *, has_models: bool
) -> str:
    board, choices = planner.target.board, planner.choices
    loses_backends = choices.mode is LinkMode.PLAIN and not choices.shared
    record = ProgramRecord(
        format=1,
        release=version("armnn-deploy"),
        runtime=runtime_digest(),
        armnn=armnn_digest(planner.libraries),
        arch=board.arch,
        board=_without_paths(board) if has_models else None,
        backends=() if loses_backends else tuple(backend.id for backend in choices.backends),
        checked_on=checked_on or tuple(choices.cpu_backends),
        stock_kernels=choices.stock_kernels or not choices.uses_stubs,
        kept=kept,
    )
    text = record.model_dump_json(exclude_defaults=True)
    # Quoted once for the assembler, and once more for the compiler.
    return render(
        "record.cpp.j2", owner=literal(literal(RECORD_OWNER)), text=literal(literal(text))
    )


def read_record(path: Path) -> ProgramRecord:
    elf, mark = Elf.open(path), RECORD_MARK
    if elf.is_debug_only:
        raise InputError(f"{path} has only debug information", "Name the program itself.")
    found = next(elf.find_loaded(mark + b"{"), None)
    if found is None:
        raise InputError(
            f"{path} has no record of what it can run",
            "armnn-deploy did not build it, or did so before it kept such records. Build it again "
            "and replace it on the board, or try the model there.",
        )
    text = elf.data[found + len(mark) : found + _LONGEST].partition(b"\0")[0]
    try:
        record = ProgramRecord.model_validate_json(text)
    except ValidationError as error:
        raise InputError(
            f"the record in {path} is damaged, or of a later armnn-deploy",
            "Copy the program again, or use the release that built it.",
        ) from error
    if record.runtime != runtime_digest():
        raise InputError(
            f"{path} was built by armnn-deploy {record.release}, with other kernels or another "
            "runtime than this one has, so a check here would prove nothing",
            "Run the check with the very release or commit that built it.",
        )
    return record


@cache
def runtime_digest() -> str:
    folders = (PACKAGE / "libraries" / "pinned", DATA / "kernels", DATA / "runtime")
    return sha256_of_tree(*folders)[:_DIGITS]


def armnn_digest(libraries: Libraries) -> str:
    """A user's own archives have no revision, and go by their contents."""
    facts = [
        (it.version, it.revision or [sha256_of(it.folder / name) for name in it.archives])
        for it in libraries.packages
        if it.name in ("armnn", "arm-compute-library")
    ]
    return digest(facts)[:_DIGITS]


def usual_board(arch: str, extensions: tuple[str, ...] = ()) -> Board:
    if not extensions:
        return load_board(_USUAL_BOARDS[arch])
    board = load_board(_USUAL_WITH_EXTENSIONS)
    has_all = set(extensions) <= set(board.extensions)
    return board if has_all else board.model_copy(update={"qemu_cpu": "max"})


def _without_paths(board: Board) -> Board:
    """A toolchain that is named by a path gives way to the usual one."""
    dropped = dict.fromkeys(
        ("extends", "sysroot", "armnn_source", "acl_source", "glibc", "glibcxx")
    )
    own: dict[str, object] = {"description": ""}
    for key in ("flags", "link_flags"):
        own[key] = tuple(flag for flag in getattr(board, key) if "/" not in flag)
    if board.sysroot or "/" in board.compiler:
        own |= {"compiler": usual_board(board.arch).compiler, "flags": (), "link_flags": ()}
    return board.model_copy(update={**dropped, **own})
