"""Rendering the files in `templates/`."""

import os
from functools import cache

import jinja2

from armnn_deploy.base.locations import DATA


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(DATA / "templates"),
        autoescape=jinja2.select_autoescape(["html.j2", "svg.j2", "xml.j2"]),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        lstrip_blocks=True,
        trim_blocks=True,
    )
    environment.filters["literal"] = literal
    return environment


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(values)


def literal(text: str) -> str:
    """A string literal that C++ and the GNU assembler read alike."""
    characters = (
        chr(byte) if 0x20 <= byte < 0x7F and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in os.fsencode(text)
    )
    return f'"{"".join(characters)}"'
