"""Keeping names as text in Markdown."""

import re

from armnn_deploy.base.text import printable


def plain(text: str) -> str:
    """Safe in a paragraph or a table's cell. `@` and `#` would become mentions and links."""
    escaped = re.sub(r"[\\`*_\[\]|~$@#!]", r"\\\g<0>", printable(text).replace("\n", " "))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
