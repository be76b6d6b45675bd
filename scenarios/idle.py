"""Points out settings that were changed but can have no effect.

They are not refused, as a sweep may well fix a setting that only some of its cells use.
"""

from dataclasses import fields
from typing import Any

from hubbub.broker.settings import Settings


def ignored(settings: Settings, *needs: tuple[str, Any, str]) -> list[str]:
    """A need is: settings' names with spaces between, whether they have what they need, and what that is."""
    defaults: dict[str, Any] = {field.name: field.default_factory for field in fields(settings)}
    return [
        f"{key} has no effect without {what}."
        for keys, is_met, what in needs
        for key in keys.split()
        if not is_met and getattr(settings, key) != defaults[key]()
    ]
