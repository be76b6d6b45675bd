"""Fills the templates. Their scripts and styles go inline, so that a page is one file."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


def render(template: str, **values: Any) -> bytes:
    environment = Environment(
        loader=PackageLoader("hubbub.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(inline=_inline, **values).encode(errors="replace")


def _inline(name: str) -> Markup:
    return Markup((files("hubbub.reports") / "static" / name).read_text(encoding="utf-8"))
