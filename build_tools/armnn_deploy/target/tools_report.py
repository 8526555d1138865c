"""The state of the tools that a build needs."""

from collections.abc import Sequence
from importlib.metadata import version

import click

from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.text import aligned
from armnn_deploy.target.tools import Tool, install_command

_PYTHON_TOOLS = {
    "conan": "builds the libraries once for each board",
    "scons": "builds ACL and the program",
}


def tool_table(tools: Sequence[Tool]) -> str:
    rows = [
        (it.program, it.version() if it.present else "missing", it.purpose, _origin(it))
        for it in tools
    ]
    rows += [
        (name, version(name), why, "comes with armnn-deploy") for name, why in _PYTHON_TOOLS.items()
    ]
    lines = [aligned(rows).replace(" missing ", click.style(" missing ", fg="red"))]
    lines += ["", f"Cache: {cache_home()}"]
    if packages := [tool.package for tool in tools if tool.package and not tool.present]:
        lines.append(f"On Debian or Ubuntu, run: {install_command(packages)}")
    return "\n".join(lines)


def _origin(tool: Tool) -> str:
    return f"apt package {tool.package}" if tool.package else "named in the board file"
