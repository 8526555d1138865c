"""The JSON reports of `inspect` and `check`, held to their published schemas."""

import json

import jsonschema

from support.tool import ROOT, deploy


def valid(command, text):
    schema = json.loads((ROOT / "docs" / "schemas" / f"{command}.schema.json").read_text())
    document = json.loads(text)
    jsonschema.validate(document, schema)
    return document


def model_report(command, *arguments, expect=0, **how):
    return valid(command, deploy(command, *arguments, "--format=json", expect=expect, **how).stdout)
