"""Rendering the files in `templates/`."""

from functools import cache

import jinja2

from armnn_deploy.base.locations import DATA


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(DATA / "templates"),
        autoescape=jinja2.select_autoescape(["html.j2", "svg.j2", "xml.j2"]),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        lstrip_blocks=True,
        trim_blocks=True,
    )


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(values)
