"""Runs users' stages, and sees that each pair still has one fate and that no frame arrives early."""

from collections.abc import Sequence
from itertools import filterfalse, groupby
from operator import index, itemgetter
from typing import Any

from hubbub.base.payload import checked, pack
from hubbub.base.rows import as_plain
from hubbub.noise.chance import Chance
from hubbub.noise.radio.air import NONE
from hubbub.noise.radio.bodies import Bodies
from hubbub.noise.radio.fates import FateNames
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.links.links import Links
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.space import Space
from hubbub.noise.radio.stages.garbling import Garbled
from hubbub.noise.radio.stages.stage import Stage
from hubbub.noise.radio.store import Store

_MAX_LAG_NS = 10**18
_FIELDS = [
    "sender",
    "number",
    "said_ns",
    "start_ns",
    "end_ns",
    "count",
    "rest",
    "to",
    "copy_of",
    "is_ack",
    "bits",
]


class OwnStages:
    """Makes an object of each frame for them, and puts what they did back into the columns."""

    def __init__(
        self, store: Store, links: Links, bodies: Bodies, names: FateNames, garbled: Garbled, chance: Chance
    ) -> None:
        self._store, self._links, self._bodies, self._names = store, links, bodies, names
        self._garbled, self._chance = garbled, chance.about("_Own")
        self._spaces: dict[int, Space] = {}  # by move, for as long as a frame that started there is left
        self.forget()

    def forget(self) -> None:
        """Every stage is made anew."""
        self._purposes: dict[tuple[type[Stage], int], tuple[Any, ...]] = {}  # by class, and which copy
        self._stages: dict[tuple[type[Stage], int], Stage] = {}

    def retune(self, settings: RadioSettings) -> None:
        self._settings, kinds = settings, settings.stages
        self._order = [(kind, kinds[:place].count(kind)) for place, kind in enumerate(kinds)]
        for key in self._order:
            if key not in self._purposes:
                # Stages that shared their draws would all spoil the same receptions, so number namesakes.
                purpose = key[0].purpose or key[0].__name__
                namesakes = sum(other[0] == purpose for other in self._purposes.values())
                self._purposes[key] = (purpose, namesakes) if namesakes else (purpose,)

    def before_move(self) -> None:
        store = self._store
        if not store.state.frames:
            self._spaces.clear()
            return
        if len(self._spaces) % 16 == 15:
            in_use = set(store.frames.array["move"][store.used_slots()].tolist())
            self._spaces = {move: space for move, space in self._spaces.items() if move in in_use}
        self._spaces[store.state.moves] = self._links.space

    def apply(self) -> None:
        store = self._store
        if not len(slots := store.ended_slots()):
            return
        rows, places = store.frames.array[slots], store.pairs_of(slots)
        listeners, codes = (store.pairs.array[name][places].tolist() for name in ("listener", "fate"))
        frames = self._as_objects(rows, listeners, codes)
        bodies = [frame.body for frame in frames]
        groups = [
            (self._spaces.get(move, self._links.space), [frame for _, frame in group])
            for move, group in groupby(zip(rows["move"].tolist(), frames), key=itemgetter(0))
        ]
        for stage in map(self._stage, self._order):
            for stage.space, started_together in groups:
                _apply(stage, started_together)

        at = 0
        for slot, frame, body, count in zip(slots.tolist(), frames, bodies, rows["count"].tolist()):
            if frame.fates:
                for place in range(at, at + count):
                    if listeners[place] in frame.fates:
                        codes[place] = self._names.code(frame.fates[listeners[place]])
            at += count
            if frame.body is not body and not frame.is_ack:
                self._replace_body(slot, body, frame.body)
            if frame.garbled and not frame.is_ack:
                self._garbled[frame.sender, frame.number] = frame.garbled
        store.pairs.array["fate"][places] = codes
        store.frames.array["lag_ns"][slots] = [frame.lag_ns for frame in frames]
        store.frames.array["is_doubled"][slots] = [frame.doubled for frame in frames]

    def _as_objects(self, rows: Any, listeners: list[int], codes: list[int]) -> list[Frame]:
        bodies = iter(as_plain(self._bodies.take(rows["body"][rows["body"] != NONE])))
        frames, names, end = [], self._names.names, 0
        fields = rows[_FIELDS].tolist()
        for sender, number, said_ns, start_ns, end_ns, count, rest, to, copy_of, is_ack, bits in fields:
            first, end = end, end + count
            frame = Frame(sender, number, copy_of if is_ack else next(bodies), said_ns, start_ns, end_ns)
            frame.listeners, frame.rest = tuple(listeners[first:end]), names[rest]
            frame.is_ack, frame.bits = is_ack, bits
            if to != NONE:
                frame.to = to
            if copy_of != NONE and not is_ack:
                frame.copy_of = copy_of
            if any(codes[first:end]):
                frame.fates = {listeners[at]: names[codes[at]] for at in range(first, end) if codes[at]}
                _prune(frame)
            frames.append(frame)
        return frames

    def _stage(self, key: tuple[type[Stage], int]) -> Stage:
        """Made within the run, which then reports what its __init__ raises."""
        if (stage := self._stages.get(key)) is None:
            stage = self._stages[key] = key[0]()
            if not isinstance(key[0].purpose, str):
                raise _misdeed(stage, f"has the purpose {key[0].purpose!r:.40}, but a purpose is text")
            stage.chance = self._chance.about(*self._purposes[key])
        stage.settings, stage.brief, stage.figures = self._settings, self._settings.brief, self._links.figures
        return stage

    def _replace_body(self, slot: int, old: Any, new: Any) -> None:
        frames = self._store.frames.array
        frames["body"][slot] = self._bodies.add([new])
        if frames["bits"][slot] == 8 * len(pack(old)):  # or else it is charged by a dtype
            frames["bits"][slot] = 8 * len(pack(new))


def _apply(stage: Stage, frames: Sequence[Frame]) -> None:
    before = [(frame.body, frame.listeners, frame.fates.copy()) for frame in frames]
    stage.apply(given := list(frames))
    if len(given) != len(frames) or any(was[1] != frame.listeners for was, frame in zip(before, frames)):
        raise _misdeed(stage, "added or removed frames or listeners. Set frame.fates[listener] instead")
    for (body, listeners, fates), frame in zip(before, frames):
        if frame.body is not body:
            frame.body = checked(frame.body)
        if frame.garbled:
            frame.garbled = {index(robot): checked(each) for robot, each in frame.garbled.items()}
        frame.doubled = bool(frame.doubled)
        if frame.lag_ns > _MAX_LAG_NS:
            raise _misdeed(stage, f"left lag_ns at {frame.lag_ns}, but the limit is {_MAX_LAG_NS:,}")
        if not frame.lag_ns >= 0:
            raise _misdeed(stage, f"left lag_ns at {frame.lag_ns}, but no frame arrives before it ends")
        frame.lag_ns = round(frame.lag_ns)
        # The first fate is the one that counts, and a robot that the frame never reached has its own.
        given_fates, frame.fates = frame.fates, fates
        reached = set(listeners) if given_fates else ()  # searching a long tuple for each would be slow
        for robot, fate in given_fates.items():
            if robot in reached:
                if type(fate) is not str or fate in ("delivered", "garbled"):
                    raise _misdeed(stage, f"gave the fate {fate!r:.40}, but a fate is a word for a failure")
                fates[index(robot)] = fate
        if fates:
            _prune(frame)


def _prune(frame: Frame) -> None:
    """Take those that have met their fate off its listeners."""
    frame.listeners = tuple(filterfalse(frame.fates.__contains__, frame.listeners))


def _misdeed(stage: Stage, what: str) -> ValueError:
    return ValueError(f"the stage {type(stage).__name__} {what}")
