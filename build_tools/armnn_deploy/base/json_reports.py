"""What all reports share: the JSON envelope, and names made safe to show."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict

from armnn_deploy.base.findings import Finding

# Controls steer terminals and are illegal in XML; the rest reorder text or cannot be encoded.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def json_document(schema_version: int, findings: Iterable[Finding], /, **keys: object) -> str:
    listed = [
        {key: value for key, value in asdict(finding).items() if value is not None}
        for finding in findings
    ]
    document = {"schema_version": schema_version, **keys, "findings": listed}
    return json.dumps(document, indent=2) + "\n"


def printable(text: str) -> str:
    """`text` with the characters that a name must not smuggle into a report spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")
