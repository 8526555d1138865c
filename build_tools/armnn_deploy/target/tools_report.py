"""The state of the tools that a build needs."""

from collections.abc import Sequence
from importlib.metadata import version

import click

from armnn_deploy.base.locations import cache_home
from armnn_deploy.target.tools import Tool, install_command

_PYTHON_TOOLS = {
    "conan": "builds the libraries once for each board",
    "scons": "builds ACL and the program",
}


def tool_table(tools: Sequence[Tool]) -> str:
    rows = [
        (tool.program, tool.version() if tool.present else None, tool.purpose, _origin(tool))
        for tool in tools
    ]
    rows += [
        (name, version(name), why, "comes with armnn-deploy") for name, why in _PYTHON_TOOLS.items()
    ]
    widths = [max(len(row[column] or "") for row in rows) for column in range(3)]
    lines = [
        f"{program:<{widths[0]}}  "
        + click.style(f"{found or 'missing':<8}", fg="green" if found else "red")
        + f"  {purpose:<{widths[2]}}  {origin}"
        for program, found, purpose, origin in rows
    ]
    lines += ["", f"Cache: {cache_home()}"]
    if packages := [tool.package for tool in tools if tool.package and not tool.present]:
        lines.append(f"On Debian or Ubuntu, run: {install_command(packages)}")
    return "\n".join(lines)


def _origin(tool: Tool) -> str:
    return f"apt package {tool.package}" if tool.package else "named in the board file"
