"""The project file, `armnn-deploy.toml`: a user's own application."""

import glob
import os
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, PositiveInt

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.units import parse_size
from armnn_deploy.target.application import SOURCE_SUFFIXES, Application
from armnn_deploy.target.backends import BUILT_IN, Backend
from armnn_deploy.target.board import Board, load_board
from armnn_deploy.target.settings_file import Settings, read_toml, validate

FILE_NAME = "armnn-deploy.toml"

_SAMPLE_SUFFIXES = (".npy", ".npz", ".bin", ".raw", ".png", ".jpg", ".jpeg", ".wav")
# The other files of an output folder, and the folders of a link and of a package.
_TAKEN_NAMES = re.compile(
    r"armnn|armnn-run|arm-compute-library|flatbuffers|tflite-schema|generated|lib|linker|lock|models|obj"
    r"|toolchain|trimmed|weakened|SHA256SUMS|.*\.(debug|html|json|log|map|so|txt)"
)


def _matching(pattern: str, what: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} is not {what}")
        return text

    return AfterValidator(check)


def _free_name(name: str) -> str:
    if _TAKEN_NAMES.fullmatch(name):
        raise ValueError(f"a build has a file of its own named {name}, so choose another name")
    return name


def usable_name(wish: str) -> str:
    """The nearest name that a project can have."""
    name = "-".join(re.findall(r"\w+", wish, re.ASCII))[:60]
    return f"{name}-app" if _TAKEN_NAMES.fullmatch(name) else name or "app"


def _usable_flags(flags: tuple[str, ...]) -> tuple[str, ...]:
    """The compiler would take either of these mistakes quietly."""
    for flag, following in zip(flags, (*flags[1:], ""), strict=False):
        if re.match(r"-[^\"'\s]+\s+-", flag):
            raise ValueError(f"{flag!r} is several flags: give each its own quotes")
        # It runs in another folder.
        found = re.fullmatch("(-I|-L|-isystem|-iquote)(.*)", flag)
        if found and not (found[2] or following).startswith(("/", "=")):
            key = "libraries" if found[1] == "-L" else "include_dirs"
            raise ValueError(f"{flag} takes no relative path here: put that path in {key}")
    return flags


def _from_text(read: Callable[[str], object]) -> BeforeValidator:
    return BeforeValidator(lambda value: read(value) if isinstance(value, str) else value)


def _no_list(text: str) -> None:
    raise ValueError(f'each test is a list of arguments: write [["{text}"]], and [[]] for none')


_Path = Annotated[str, AfterValidator(lambda text: text.replace("\\", "/")), Field(min_length=1)]
_Paths = Annotated[tuple[_Path, ...], _from_text(lambda text: [text])]
_Names = Annotated[tuple[str, ...], _from_text(lambda text: re.findall(r"[^,\s]+", text))]
_Words = Annotated[tuple[str, ...], _from_text(shlex.split)]
_Flags = Annotated[_Words, AfterValidator(_usable_flags)]
_Range = Annotated[tuple[FiniteFloat, FiniteFloat], _from_text(lambda text: text.split(","))]
_Name = Annotated[str, _matching(r"\w[\w.+-]{0,63}", "a name of A-Z, a-z, 0-9 and . + - _")]
_Version = Annotated[str, _matching(r"\w[\w.+~:-]{0,63}", "a version such as 1.2.0")]
_Function = Annotated[
    str, _matching(r"(::)?[A-Za-z_]\w*(::[A-Za-z_]\w*)*", "a C++ function's name")
]
_Reference = Annotated[
    str, _matching(r"\w[\w.+-]*/(\[[^\]]+\]|[\w.+-]+)([@#]\S+)?", "a package such as zlib/1.3.1")
]
_Option = Annotated[
    str, _matching(r"[^\s:]*[/*][^\s:]*:\w+=.*", "an option such as zlib/*:fPIC=True")
]


class OwnBackend(Settings):
    header: Annotated[_Path, _matching(r'[^"<>\n]+', "the path of a header")]
    class_name: Annotated[str, _matching(r"(::)?[A-Za-z_]\w*(::\w+)*", "a C++ class's name")] = (
        Field(alias="class")
    )


class ProjectFile(Settings):
    """`docs/project.md` explains each key."""

    format: Literal[1] = 1
    name: Annotated[_Name, AfterValidator(_free_name)]
    version: _Version | None = None
    sources: _Paths
    include_dirs: _Paths = ()
    flags: _Flags = ()
    libraries: _Paths = ()
    link_flags: _Flags = ()
    requires: Annotated[tuple[_Reference, ...], _from_text(lambda text: [text])] = ()
    package_options: Annotated[tuple[_Option, ...], _from_text(lambda text: [text])] = ()
    remotes: _Paths = ()
    boards: Annotated[_Paths, _from_text(lambda text: text.split(","))] = ()
    backends: _Names = ()
    own_backends: dict[_Name, OwnBackend] = Field(default_factory=dict)
    own_operators: dict[str, _Function] = Field(default_factory=dict)
    models: _Paths = ()
    input_shapes: dict[str, tuple[PositiveInt, ...]] = Field(default_factory=dict)
    samples: dict[str, _Paths] = Field(default_factory=dict)
    input_ranges: dict[str, _Range] = Field(default_factory=dict)
    tests: tuple[Annotated[tuple[str, ...], _from_text(_no_list)], ...] = ()
    embed_models: bool = False
    prune: bool = True
    keep_operators: _Names = ()
    max_size: Annotated[int, Field(gt=0, strict=True), _from_text(parse_size)] | None = None
    release_files: _Paths = ()
    armnn_roots: _Paths = ()
    launcher: _Words = ()


@dataclass(frozen=True)
class Project:
    """Finds what the file names. Its paths start at its own folder."""

    file: Path
    settings: ProjectFile

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def root(self) -> Path:
        return self.file.parent

    def boards(self) -> list[Board]:
        return [
            load_board(str(self.root / name) if name.lower().endswith(".toml") else name)
            for name in dict.fromkeys(self.settings.boards)
        ]

    def application(self, board: Board) -> Application:
        settings = self.settings
        sources = self._files("sources", settings.sources, SOURCE_SUFFIXES)
        if not sources:
            raise InputError(f"{self.file}: sources is empty", 'Write sources = ["src/*.cpp"].')
        for source in sources:
            if source.suffix not in SOURCE_SUFFIXES:
                raise InputError(
                    f"{self.file}: sources: {source} is not a C or C++ source",
                    f"Sources end in {' '.join(SOURCE_SUFFIXES)}. Headers need not be listed.",
                )
        libraries = (self._library(entry, board) for entry in settings.libraries)
        sanitizers = (flag for flag in settings.flags if flag.startswith("-fsanitize="))
        return Application(
            self.name,
            self.root,
            sources,
            tuple(self._folder("include_dirs", entry, board) for entry in settings.include_dirs),
            ("-O2", *settings.flags),
            link_arguments=(*libraries, *sanitizers, *settings.link_flags),
            tests=settings.tests,
        )

    def models(self) -> tuple[Path, ...]:
        """ONNX files beside TFLite ones are most likely what those were made from."""
        models: list[Path] = []
        for pattern in self.settings.models:
            found = self._files("models", (pattern,), (".tflite", ".onnx"))
            models += [it for it in found if it.suffix == ".tflite"] or found
        return tuple(dict.fromkeys(models))

    def has_model(self, model: Path) -> bool:
        with suppress(InputError):
            return model.resolve() in map(Path.resolve, self.models())
        return False

    def samples_for(
        self, models: Sequence[Path] | None
    ) -> tuple[dict[str, tuple[Path, ...]], dict[str, tuple[float, float]]]:
        """The files and the ranges, by name: of those `models` that are its own, or else of all."""
        files, ranges = self.settings.samples, self.settings.input_ranges
        names = [it.stem for it in models if self.has_model(it)] if models else [*files, *ranges]
        return (
            {name: self._samples(name) for name in names if name in files},
            {name: ranges[name] for name in names if name in ranges},
        )

    def armnn_roots(self, board: Board) -> tuple[Path, ...]:
        return tuple(self._folder("armnn_roots", each, board) for each in self.settings.armnn_roots)

    def launcher(self) -> list[str]:
        words = list(self.settings.launcher)
        return [str(self._path(words[0])), *words[1:]] if words and "/" in words[0] else words

    def own_backends(self) -> tuple[Backend, ...]:
        backends = []
        for name, own in self.settings.own_backends.items():
            if name.casefold() in (each.id.casefold() for each in BUILT_IN):
                raise InputError(f"{self.file}: own_backends: {name} is one of Arm NN's own ids")
            # Any other header is left to the compiler to find in include_dirs.
            beside = self.root / own.header
            header = str(beside) if beside.is_file() else own.header
            backends.append(Backend(name, header, own.class_name))
        return tuple(backends)

    def _files(
        self, key: str, patterns: tuple[str, ...], suffixes: tuple[str, ...]
    ) -> tuple[Path, ...]:
        files = []
        for pattern in patterns:
            path = self._path(pattern)
            if path.is_file():
                files.append(path)
                continue
            wanted = f"{glob.escape(str(path))}/**" if path.is_dir() else pattern
            names = glob.glob(wanted, root_dir=self.root, recursive=True)  # noqa: PTH207
            found = [each for each in map(self._path, names) if each.suffix in suffixes]
            if not found:
                kinds = " or ".join(filter(str.islower, suffixes))
                raise self._missing(key, f"no {kinds} file matches {pattern}")
            files += sorted(found)
        return tuple(dict.fromkeys(files))

    def _samples(self, model: str) -> tuple[Path, ...]:
        """In their order, and with any repeats: a model's inputs take them in turn."""
        key, suffixes = f"samples.{model}", (*_SAMPLE_SUFFIXES, *map(str.upper, _SAMPLE_SUFFIXES))
        patterns = self.settings.samples[model]
        return tuple(path for each in patterns for path in self._files(key, (each,), suffixes))

    def _folder(self, key: str, entry: str, board: Board) -> Path:
        path = self._path(entry.replace("{board}", board.name))
        if not path.is_dir():
            raise self._missing(key, f"there is no folder {path}")
        return path

    def _library(self, entry: str, board: Board) -> str:
        if not re.search(r"/|\.(a|o|so[.\d]*)$", entry):
            return f"-l{entry.removeprefix('-l')}"
        path = self._path(entry.replace("{board}", board.name))
        if not path.is_file():
            raise self._missing("libraries", f"there is no file {path}")
        return str(path)

    def _path(self, entry: str) -> Path:
        return Path(os.path.normpath(self.root / os.path.expanduser(entry)))  # noqa: PTH111

    def _missing(self, key: str, what: str) -> InputError:
        return InputError(f"{self.file}: {key}: {what}", f"Relative paths start at {self.root}.")


def load_project(path: Path) -> Project:
    """`path` is a project file, or its folder."""
    file = path / FILE_NAME if path.is_dir() else path
    settings = validate(ProjectFile, read_toml(file), file)
    return Project(file.parent.resolve() / file.name, settings)


def find_project() -> Project | None:
    """The project that the current folder is in."""
    folders = (Path.cwd(), *Path.cwd().parents)
    return next((load_project(it) for it in folders if (it / FILE_NAME).is_file()), None)


def out_folder(project: Project | None, board: Board) -> Path:
    """Where a build's results go, unless --out says otherwise."""
    return Path(os.path.relpath(Path(project.root if project else "", "out", board.name)))
