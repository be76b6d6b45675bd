"""What a page may ask of a run, and the run's answers. Each change becomes an event of its timeline."""

from dataclasses import replace
from typing import Any

import msgspec
from msgspec import Struct

from hubbub.base.bad_input import BadInput
from hubbub.base.time import NS_PER_S
from hubbub.broker.engine import Engine
from hubbub.broker.events import Event, radio_at
from hubbub.live.pacer import Pacer, checked_pace
from hubbub.settings.plan import in_brief
from hubbub.settings.sections import build, flattened, plain

_NS_PER_MS = 10**6
# No other setting, as some name files to read and classes to run.
_CHANGES = "radio.loss", "radio.range_m", "jam.x_m", "jam.y_m", "jam.radius_m", "cut", "crash", "restart"


class Command(Struct, forbid_unknown_fields=True):
    """With no field, it only asks how things stand."""

    pause: bool | None = None
    pace: Any = None
    step: bool = False  # let the next turns happen, and pause
    event: dict[str, Any] | None = None
    lift: int | None = None  # the place in the timeline of a jam or a cut that is to end


class Status(Struct, rename="camel"):
    clock_s: float
    reached_s: float
    pace: float
    is_paused: bool
    loss: float
    range_m: float | list[float]
    fates: dict[str, int]
    trace_bytes: int  # how much of it is written
    error: str | None = None


class Steering:
    def __init__(self, engine: Engine, pacer: Pacer) -> None:
        self._engine, self._pacer, self._settings = engine, pacer, engine.world.settings

    def answer(self, request: bytes) -> Status:
        """To a page's JSON. Call it only while the robots are about to have a turn."""
        error = None
        try:
            self._obey(msgspec.json.decode(request, type=Command))
        except BadInput as refusal:
            error = str(refusal)
        except (msgspec.DecodeError, ValueError, RecursionError) as fault:
            error = f"that is no command: {fault!s:.200}."
        engine, pacer, settings = self._engine, self._pacer, self._settings
        engine.swarm.amend()  # stores any change that came too soon after another
        radio = radio_at(self._next_ns, settings.radio, settings.timeline)
        fates = engine.radio.summary(engine.swarm.now_ns)["fates"]
        pacing = pacer.clock_s, pacer.reached_s, pacer.pace, pacer.is_paused
        return Status(*pacing, radio.loss, radio.range_m, fates, engine.trace.flush(), error)

    @property
    def _next_ns(self) -> int:
        """The first whole millisecond of which nothing is worked out yet, so that the run can be repeated."""
        return (self._engine.swarm.now_ns // _NS_PER_MS + 1) * _NS_PER_MS

    def _obey(self, command: Command) -> None:
        pacer, timeline = self._pacer, self._settings.timeline
        pace = pacer.pace if command.pace is None else checked_pace(command.pace)
        if command.event is not None:
            self._set(len(timeline), self._new_event(command.event))
        if command.lift is not None:
            self._set(command.lift, self._lifted(command.lift))
        if command.step:
            pacer.change(pace, is_paused=True, from_s=pacer.reached_s)
        elif command.pause is not None or command.pace is not None:
            pacer.change(pace, pacer.is_paused if command.pause is None else command.pause)

    def _new_event(self, given: dict[str, Any]) -> Event:
        if others := [key for key in flattened(given) if key not in _CHANGES]:
            raise BadInput(f"a page cannot set {others[0]!r:.60}, but only {', '.join(_CHANGES)}.")
        return build(Event, given | {"at_s": self._next_ns / NS_PER_S})

    def _lifted(self, index: int) -> Event:
        timeline, now_ns = self._settings.timeline, self._next_ns
        if not (0 <= index < len(timeline) and timeline[index].barrier and timeline[index].until_ns > now_ns):
            raise BadInput(f"the timeline's event {index} is no jam or cut that still holds.")
        until_ns = max(now_ns, timeline[index].at_ns + _NS_PER_MS)
        return replace(timeline[index], until_s=until_ns / NS_PER_S)

    def _set(self, index: int, event: Event) -> None:
        engine, timeline = self._engine, self._settings.timeline
        changed = [*timeline[:index], event, *timeline[index + 1 :]]
        self._settings.check_timeline(changed)
        timeline[:] = changed
        engine.timeline.take_up_changes(engine.swarm.now_ns)
        engine.trace.note("steer", engine.swarm.now_ns, index, in_brief(plain(event)))
        engine.swarm.amend(timeline=timeline)
