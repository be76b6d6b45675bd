"""Points out settings and events that were asked for, but had no part in a run.

They are not refused, as a sweep may well fix a setting that only some of its cells use.
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

from hubbub.base.section import Section
from hubbub.broker.events import radios_of
from hubbub.broker.settings import Settings
from hubbub.noise.radio.settings import RadioSettings
from hubbub.settings.sections import default_of


def idle_settings(states: Sequence[Any], usual: Section | None = None, place: str = "") -> Iterator[str]:
    """Those that were changed, but lack what they need in every state that their section goes through."""
    section = states[0]
    for field in fields(section):
        name, needs = field.name, field.metadata.get("needs") or {}
        if not (needs or isinstance(getattr(section, name), Section)):
            continue
        values = [getattr(state, name) for state in states]
        default = default_of(type(section), name) if usual is None else getattr(usual, name)
        if isinstance(section, Settings) and name == "radio":
            values = radios_of(section.radio, section.timeline)
            if section.radio.preset:  # its values are not the user's
                default = replace(RadioSettings(preset=section.radio.preset), preset=None)
        if all(value == default for value in values):
            continue
        if isinstance(values[0], Section):
            yield from idle_settings(values, default, f"{place}{name}.")
        for what, is_met in needs.items():
            if not any(map(is_met, states)):
                yield f"{place}{name} has no effect without {what}."
                break


def idle_wall_loss(settings: Settings) -> list[str]:
    """For a run whose radio met no walls. No setting shows that, as a world may bring its own."""
    usual_db = default_of(type(settings), "radio").wall_db
    for radio in radios_of(settings.radio, settings.timeline):
        if radio.wall_db != usual_db and not radio.links:  # a table has its own remark
            return ["radio.wall_db has no effect without walls or a map."]
    return []


def unplayed_events(settings: Settings, end_s: float) -> list[str]:
    late = sum(event.at_s > end_s for event in settings.timeline)
    return [f"The run ended at {end_s:,.9g} s, before {late} of the timeline's events."] if late else []
