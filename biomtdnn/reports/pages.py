"""This module renders self-contained HTML pages. Every value is escaped, so users' text stays text."""

from collections.abc import Iterator
from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("biomtdnn.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_in_parts(template: str, **values: Any) -> Iterator[str]:
    return _TEMPLATES.get_template(template).generate(values)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
