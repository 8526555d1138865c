"""Reading a TOML file that a person wrote into a typed record."""

import io
import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from armnn_deploy.base.errors import InputError, suggest
from armnn_deploy.base.files import read_at_most

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class HintedError(ValueError):
    """From a validator: what is wrong with a value, and what to do about it."""


SettingsT = TypeVar("SettingsT", bound=Settings)
_Record = TypeVar("_Record", bound="DataclassInstance")

# In TOML's words, not Python's.
_PLAINER = {
    "tuple_type": "Input should be a list in [brackets]",
    "dict_type": "Input should be a [table]",
    "model_type": "Input should be a [table]",
}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = io.TextIOWrapper(io.BytesIO(read_at_most(path, 1)), "utf-8-sig").read()
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text", "Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        # Spelled out, a curly quote or a no-break space can be seen.
        place = re.search(r"at line (\d+)", str(error))
        line = "\n  " + ascii(text.split("\n")[int(place[1]) - 1][:120])[1:-1] if place else ""
        raise InputError(
            f"{path} is not valid TOML: {error}{line}",
            'Each line is key = value, with plain spaces, and text in straight "quotes".',
        ) from error


def validate(kind: type[SettingsT], values: dict[str, Any], path: Path) -> SettingsT:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # A mistyped key is also a missing one; the typo is the cause.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = ".".join(str(part) for part in problem["loc"] if part != "[key]")
        if problem["type"] == "extra_forbidden":
            hint = _hint_for_unknown(kind, list(map(str, problem["loc"])), problem["input"])
            raise InputError(f"{path}: unknown key {key}", hint) from error
        if isinstance(cause := problem.get("ctx", {}).get("error"), HintedError):
            raise InputError(f"{path}: {key}: {cause.args[0]}", cause.args[1]) from error
        reason = _PLAINER.get(problem["type"], problem["msg"]).removeprefix("Value error, ")
        if problem["type"] == "literal_error":
            reason += f", not {problem['input']!r}"
        raise InputError(f"{path}: {key}: {reason}" if key else f"{path}: {reason}") from error


def _hint_for_unknown(kind: type[Settings], location: list[str], value: object) -> str:
    table, name = location[0], location[-1]
    if len(location) == 1:
        if isinstance(value, dict) and value.keys() & _keys(kind):
            return f"Remove the line [{name}]: its keys belong at the top of the file."
        return suggest(name, _keys(kind))
    if name in _keys(kind):
        return f"Move {name} above the first [table] line: all below that belongs to the table."
    annotation = kind.model_fields[table].annotation
    return suggest(name, _keys((annotation, *get_args(annotation))[-1]))


def _keys(kind: Any) -> list[str]:
    return [field.alias or name for name, field in getattr(kind, "model_fields", {}).items()]


def picked(kind: type[_Record], values: Mapping[str, Any]) -> _Record:
    """A dataclass from those of the options and keys that have the names of its fields."""
    return kind(**{each.name: values[each.name] for each in fields(kind) if each.name in values})
