"""Board files: what the CPU can do, and which compiler builds for it."""

import platform
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from armnn_deploy.base.errors import InputError, suggest
from armnn_deploy.base.locations import DATA
from armnn_deploy.target.extensions import EXTENSIONS, in_order
from armnn_deploy.target.settings_file import HintedError, Settings, read_toml, validate
from armnn_deploy.target.yocto import FROM_ENVIRONMENT, sourced_sdk

_AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_Word = Annotated[str, _AnyCase, StringConstraints(pattern=r"^[a-z0-9][a-z0-9.+_,=-]*$")]
_Version = Annotated[str, StringConstraints(pattern=r"^\d+(\.\d+)+$")]
_Fpu = Literal["neon", "neon-fp16", "neon-vfpv4"]
"""Each has all the instructions of those before it."""
_LATER_KEYS = ("dynamic_libc", "extensions", "link_flags", "toolchain")
"""The first release had not these."""


def _known(extensions: tuple[str, ...]) -> tuple[str, ...]:
    for name in extensions:
        if name not in EXTENSIONS:
            raise HintedError(f"unknown extension {name!r}", suggest(name, EXTENSIONS))
    return in_order(extensions)


def _fit_other_releases(schema: dict[str, Any]) -> None:
    schema["additionalProperties"] = True  # later releases may add keys
    for key in _LATER_KEYS:
        schema["required"].remove(key)


class Board(Settings):
    """The keys of a board file, with inherited ones filled in and absent ones null."""

    model_config = ConfigDict(
        json_schema_serialization_defaults_required=True,
        json_schema_extra=_fit_other_releases,
    )

    format: Literal[1] = Field(1, exclude=True)
    name: str
    description: str = ""
    extends: str | None = None
    arch: Annotated[Literal["armv7", "aarch64", "x86_64"], _AnyCase]
    cpu: _Word
    fpu: Annotated[_Fpu | None, _AnyCase] = None
    float_abi: Annotated[Literal["hard", "softfp"] | None, _AnyCase] = None
    extensions: Annotated[tuple[Annotated[str, _AnyCase], ...], AfterValidator(_known)] = ()
    """What an aarch64 CPU has beyond Armv8.0."""
    cores: PositiveInt
    memory_mb: PositiveInt
    qemu_cpu: _Word
    """`none` runs the programs on this machine itself."""
    toolchain: Annotated[Literal["zig"] | None, _AnyCase] = None
    """One that the tool installs, in place of `compiler`."""
    compiler: str
    sysroot: Path | None = None
    flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    dynamic_libc: bool = False
    """Programs take the C library from the board, and are static in all else."""
    tune: _Word | None = None
    """The CPU to schedule code for, if not `cpu`."""
    build_fpu: Annotated[_Fpu | None, _AnyCase] = None
    """The FPU to build for, if less than `fpu`."""
    armnn_source: Path | None = None
    acl_source: Path | None = None
    glibc: _Version | None = None
    glibcxx: _Version | None = None

    @model_validator(mode="after")
    def _fpu_fits_arch(self) -> Self:
        if self.arch == "armv7" and not (self.fpu and self.float_abi):
            raise ValueError("an armv7 board needs fpu and float_abi")
        if self.arch != "armv7" and (self.fpu or self.float_abi or self.build_fpu):
            raise ValueError(f"fpu and float_abi do not apply to {self.arch}")
        if self.arch != "aarch64" and self.extensions:
            raise ValueError(f"extensions do not apply to {self.arch}")
        fpus = get_args(_Fpu)
        if self.build_fpu and fpus.index(self.build_fpu) > fpus.index(self.fpu):
            raise ValueError(f"build_fpu {self.build_fpu} has instructions that {self.fpu} lacks")
        return self

    @property
    def is_native(self) -> bool:
        return self.qemu_cpu == "none"

    @property
    def qemu_program(self) -> str:
        return "qemu-arm" if self.arch == "armv7" else f"qemu-{self.arch}"

    @property
    def elf_machine(self) -> str:
        return {"armv7": "arm", "aarch64": "aarch64", "x86_64": "x86-64"}[self.arch]

    def to_toml(self, keys: set[str] | None = None) -> str:
        """A board file that needs no other."""
        import tomlkit

        values = self.model_dump(mode="json", include=keys, exclude={"extends"}, exclude_none=True)
        # Without the later keys that say nothing, earlier releases read it too.
        values = {key: it for key, it in values.items() if it or key not in _LATER_KEYS}
        return tomlkit.dumps({"format": self.format, **values})


def shipped_boards() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in (DATA / "toolchains").glob("*.toml")))


def named_targets() -> dict[str, Path]:
    return {**shipped_boards(), "host": DATA / "toolchains" / "host" / f"{platform.machine()}.toml"}


def load_board(target: str) -> Board:
    """`target` is the name of a shipped board, or the path of a board file."""
    path = _board_file(target, Path())
    board = _read(path, ())
    return _with_sdk(board, path) if board.compiler in FROM_ENVIRONMENT else board


def _read(path: Path, extended_by: tuple[Path, ...]) -> Board:
    if path.resolve() in extended_by:
        raise InputError(f"{path} extends itself", "Name another board in `extends`.")
    own = read_toml(path)
    if toolchain := str(own.get("toolchain", "")).strip().lower():
        _require_whole_toolchain(toolchain, own, path)
        own["compiler"] = toolchain
    inherited = {}
    if "extends" in own:
        parent = _board_file(str(own["extends"]).strip(), path.parent)
        inherited = _inheritance(_read(parent, (*extended_by, path.resolve())), own)
    board = validate(Board, {**inherited, "name": path.stem, **own}, path)
    # Paths are relative to the file, so that it works from any folder.
    folder = path.absolute().parent
    paths: dict[str, Path | str] = {
        key: folder / value.expanduser() for key, value in board if isinstance(value, Path)
    }
    if "/" in board.compiler:
        paths["compiler"] = str(folder / Path(board.compiler).expanduser())
    return board.model_copy(update=paths)


def _require_whole_toolchain(toolchain: str, own: dict[str, Any], path: Path) -> None:
    if toolchain != "zig":
        hint = 'Write toolchain = "zig", or name any GCC or clang: compiler = "clang++".'
        raise InputError(f"{path}: toolchain: unknown toolchain {toolchain!r}", hint)
    if "sysroot" in own or own.get("compiler", toolchain) != toolchain:
        raise InputError(
            f'{path}: toolchain = "zig" brings its own compiler and C library',
            "Leave out `compiler` and `sysroot`, or else `toolchain`.",
        )


def _inheritance(parent: Board, own: dict[str, Any]) -> dict[str, Any]:
    """Whoever names a CPU, an FPU or a compiler gets it, whatever the parent settled for."""
    settled_for = {
        "cpu": ("tune", "extensions"),
        "fpu": ("build_fpu",),
        "compiler": ("toolchain",),
        "toolchain": ("sysroot", "dynamic_libc"),
    }
    dropped = {it for key in own.keys() & settled_for for it in settled_for[key]}
    return parent.model_dump(exclude={"description", *dropped})


def _with_sdk(board: Board, path: Path) -> Board:
    sdk = sourced_sdk(path)
    if board.float_abi and sdk.float_abi not in (None, board.float_abi):
        raise InputError(
            f"$CXX has -mfloat-abi={sdk.float_abi}, but float_abi in {path} is {board.float_abi}",
            "Source the SDK of this board, or change float_abi.",
        )
    return board.model_copy(
        update={
            "compiler": sdk.compiler,
            "sysroot": board.sysroot or sdk.sysroot,
            "flags": (*sdk.flags, *board.flags),
        }
    )


def _board_file(target: str, folder: Path) -> Path:
    if target.lower().endswith(".toml"):
        return folder / Path(target).expanduser()
    shipped = named_targets()
    if target.lower() not in shipped:
        raise InputError(
            f"unknown board {target}",
            f"{suggest(target, shipped)} A board of your own is the path of a .toml file.",
        )
    return shipped[target.lower()]
