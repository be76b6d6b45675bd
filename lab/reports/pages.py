"""Fills the templates. Their scripts and styles go inline, so that a page is one file."""

import os
import sys
from importlib.resources import files
from typing import Any
lazy import webbrowser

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


def open_in_browser(address: str) -> None:
    """On a machine with no screen, it would be a text browser, which holds the terminal and shows nothing."""
    has_screen = sys.platform != "linux" or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )
    if has_screen:
        webbrowser.open(address)


def _inline(name: str) -> Markup:
    return Markup((files("hubbub.reports") / "static" / name).read_text(encoding="utf-8"))
