"""What docs/architecture.md says of the code's shape."""

import ast
import re
import runpy
import sys
import tomllib
from collections import Counter
from dataclasses import fields
from importlib.metadata import packages_distributions

from armnn_deploy.base.locations import PACKAGE
from armnn_deploy.build.request import BuildRequest, ModelChoices
from armnn_deploy.cli.commands import build
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import LinkChoices
from support.tool import ROOT

MODULES = [
    path for path in PACKAGE.rglob("*.py") if "recipes/" not in str(path.relative_to(PACKAGE))
]


def imported():
    nodes = [node for path in MODULES for node in ast.walk(ast.parse(path.read_bytes()))]
    return {
        *(it.name for node in nodes if isinstance(node, ast.Import) for it in node.names),
        *(
            f"{node.module}.{it.name}"
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for it in node.names
        ),
    }


def test_each_imported_package_is_declared():
    def normal(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {*map(normal, project["dependencies"] + project["optional-dependencies"]["onnx"])}
    tops = {name.partition(".")[0] for name in imported()}
    others = tops - {*sys.stdlib_module_names, "armnn_deploy", "_typeshed"}
    providers = packages_distributions()
    assert [top for top in others if declared.isdisjoint(map(normal, providers[top]))] == []


def test_nothing_is_pickled_and_no_private_name_is_imported():
    assert [name for name in imported() if re.search(r"pickle|shelve|marshal|\._", name)] == []


def test_no_two_modules_share_a_name():
    names = Counter(path.name for path in MODULES if path.parent.name != "commands")
    assert [name for name, count in names.items() if count > 1] == ["__init__.py"]


def test_each_option_of_build_has_a_field_that_takes_it():
    records = (BuildRequest, ModelChoices, LinkChoices, Environment)
    taken = {field.name for record in records for field in fields(record)}
    options = {each.name for each in build.command.params if each.expose_value}
    assert options - taken == {"project_path"}


def test_the_schemas_are_those_of_the_records():
    schemas = runpy.run_path(ROOT / "docs/schemas/generate.py")["schemas"]()
    assert {path: path.read_text() for path in (ROOT / "docs/schemas").glob("*.json")} == schemas


def test_the_docs_name_only_files_that_exist():
    broken = []
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        text = page.read_text()
        links = re.findall(r"\]\((?!http)([^)#]+)", text)
        broken += [(page.name, it) for it in links if not (page.parent / it).exists()]
        for name in re.findall(r"`(\w+/[\w/]+\.py)", text):
            if not any((folder / name).exists() for folder in (ROOT, PACKAGE)):
                broken.append((page.name, name))
    assert broken == []
