"""Writes the schemas in this folder from the records that the reports are made of."""

import json
from pathlib import Path

from pydantic import TypeAdapter, with_config
from pydantic.json_schema import GenerateJsonSchema

from armnn_deploy.audit.audit_report import AuditReport
from armnn_deploy.audit.size_report import SizeReport
from armnn_deploy.base.json_reports import JsonReport
from armnn_deploy.check.bench_report import BenchReport
from armnn_deploy.check.check_report import CheckReport
from armnn_deploy.model.inspection_report import Inspection
from armnn_deploy.target.board_report import TargetsReport

REPORTS = {
    "audit": AuditReport,
    "bench": BenchReport,
    "check": CheckReport,
    "inspect": Inspection,
    "size": SizeReport,
    "targets": TargetsReport,
}


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schemas() -> dict[Path, str]:
    texts = {}
    for command, record in REPORTS.items():
        documented = with_config(use_attribute_docstrings=True)(record)
        adapter: TypeAdapter[JsonReport] = TypeAdapter(documented)
        schema = {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            **adapter.json_schema(mode="serialization", schema_generator=_WithoutTitles),
            "title": f"armnn-deploy {command} --format json",
            "description": JsonReport.__doc__,
        }
        path = Path(__file__).with_name(f"{command}.schema.json")
        texts[path] = json.dumps(schema, indent=2) + "\n"
    return texts


if __name__ == "__main__":
    for path, text in schemas().items():
        path.write_text(text)
