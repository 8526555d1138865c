"""Reading a TOML file that a person wrote into a typed record."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from armnn_deploy.base.errors import InputError, suggest


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


SettingsT = TypeVar("SettingsT", bound=Settings)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text", "Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}", 'Each line is key = value, with text in "quotes".'
        ) from error


def validate(kind: type[SettingsT], values: dict[str, Any], path: Path) -> SettingsT:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # A mistyped key is also a missing one; the typo is the cause.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            raise InputError(
                f"{path}: unknown key {key}", suggest(key, kind.model_fields)
            ) from error
        reason = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"{path}: {key}: {reason}" if key else f"{path}: {reason}") from error
