"""What every JSON report has. A report is a record, from which its schema is generated too."""

import json
from dataclasses import MISSING, dataclass, fields
from typing import Any, Literal

from armnn_deploy.base.findings import Finding


@dataclass(frozen=True)
class JsonReport:
    """Later releases may add keys. A key's meaning changes only with schema_version."""

    schema_version: Literal[1]
    findings: tuple[Finding, ...]

    def to_json(self) -> str:
        keys = _as_object(self)
        keys["findings"] = keys.pop("findings")  # last, where a reader of a log looks
        return json.dumps(keys, indent=2, default=_as_object) + "\n"


def _as_object(record: Any) -> dict[str, Any]:
    """A field with a default is optional, and is left out while it is None."""
    if hasattr(record, "model_dump"):
        return dict(record.model_dump(mode="json"))
    return {
        each.name: getattr(record, each.name)
        for each in fields(record)
        if each.default is MISSING or getattr(record, each.name) is not None
    }
