"""Board files: what the CPU can do, and which compiler builds for it."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, PositiveInt, StringConstraints, model_validator

from armnn_deploy.base.errors import InputError, suggest
from armnn_deploy.base.locations import DATA
from armnn_deploy.config.settings_file import Settings, read_toml, validate

_AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_Word = Annotated[str, _AnyCase, StringConstraints(pattern=r"^[a-z0-9][a-z0-9.+_,=-]*$")]
_Version = Annotated[str, StringConstraints(pattern=r"^\d+(\.\d+)+$")]


class Board(Settings):
    format: Literal[1] = 1
    name: str
    description: str = ""
    arch: Annotated[Literal["armv7", "aarch64"], _AnyCase]
    cpu: _Word
    fpu: Annotated[Literal["neon", "neon-fp16", "neon-vfpv4"] | None, _AnyCase] = None
    float_abi: Annotated[Literal["hard", "softfp"] | None, _AnyCase] = None
    cores: PositiveInt
    memory_mb: PositiveInt
    qemu_cpu: _Word
    compiler: str
    sysroot: Path | None = None
    flags: tuple[str, ...] = ()
    glibc: _Version | None = None
    glibcxx: _Version | None = None

    @model_validator(mode="after")
    def _fpu_fits_arch(self) -> Self:
        if self.arch == "armv7" and not (self.fpu and self.float_abi):
            raise ValueError("an armv7 board needs fpu and float_abi")
        if self.arch == "aarch64" and (self.fpu or self.float_abi):
            raise ValueError("fpu and float_abi do not apply to aarch64")
        return self

    @property
    def qemu_program(self) -> str:
        return {"armv7": "qemu-arm", "aarch64": "qemu-aarch64"}[self.arch]


def shipped_boards() -> dict[str, Path]:
    return {path.stem: path for path in sorted((DATA / "toolchains").glob("*.toml"))}


def load_board(target: str) -> Board:
    """`target` is the name of a shipped board, or the path of a board file."""
    path = _board_file(target)
    board = validate(Board, {"name": path.stem, **read_toml(path)}, path)
    # Paths are relative to the file, so that it works from any folder.
    folder = path.absolute().parent
    return board.model_copy(
        update={
            "sysroot": board.sysroot and folder / board.sysroot.expanduser(),
            "compiler": str(folder / Path(board.compiler).expanduser())
            if "/" in board.compiler
            else board.compiler,
        }
    )


def _board_file(target: str) -> Path:
    if target.lower().endswith(".toml"):
        return Path(target)
    shipped = shipped_boards()
    if target.lower() not in shipped:
        raise InputError(
            f"unknown board {target}",
            f"{suggest(target, shipped)} A board of your own is the path of a .toml file.",
        )
    return shipped[target.lower()]
