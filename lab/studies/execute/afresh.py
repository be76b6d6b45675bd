"""Runs captured code so that no run sees another, and inline robots share no more than processes do.

Copies cost time, so it first tries the quick way, and looks whether anything was shared. If so, it runs
again with everything apart, and keeps to that.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext
from functools import partial
from typing import Any, NoReturn

from msgspec.structs import replace

from hubbub.base.bad_input import BadInput
from hubbub.broker.code.capture import Capture, Copy, capture
from hubbub.broker.code.inputs import note, watching
from hubbub.broker.code.modules import Modules
from hubbub.broker.code.snapshot import Snapshot
from hubbub.broker.code.streams import Streams
from hubbub.broker.jobs import Batch, Recipe, Transport
from hubbub.broker.transport.inline import CalledOff, built, inline_robots
from hubbub.broker.transport.isolation import Room
from hubbub.runs.result import Result
from hubbub.runs.running import execute
from hubbub.settings.plan import Plan

# Code that loads so quickly is copied for each robot even the quick way, as looking can miss brief sharing.
_COPIES_S = 0.05
# Others, such as numba, may do on a first call what every copy would have to do again.
_PLAIN_LIBRARIES = {"numpy"}
_FIRST_LOOK_S = 1.0


class CannotLoad(Exception):
    """No run is to blame, so none is stored as failed."""


class Runner:
    def __init__(self, captured: Capture) -> None:
        self._captured = captured
        self._quick: _Quick | None = None
        self._is_apart = False
        self._streams_apart: set[str] = set()

    def run(self, plan: bytes, seed: int, transport: str) -> Result:
        while True:
            with chdir("."), Streams(f"world {seed}") as streams:
                result = (self._run_apart if self._is_apart else self._run_quickly)(plan, seed, transport)
                drawn_from = streams.drawn_from() - self._streams_apart
            if result and not (drawn_from and transport == "inline"):
                return result
            self._quick, self._is_apart = None, True
            self._streams_apart |= drawn_from

    def _run_quickly(self, packed: bytes, seed: int, transport: str) -> Result | None:
        folder = os.getcwd()
        quick = self._quick = self._quick or _Quick(self._captured, transport)
        for name, value in quick.read_on_loading.items():
            note(name, value)
        launch = partial(quick.launch, folder) if transport == "inline" else None
        try:
            quick.look(folder, at_state=False)
            result = execute(
                Plan.unpacked(packed, quick.copy), seed, transport, launch=launch, keeps_tables=False
            )
            if not launch:
                quick.look(folder)
        except CalledOff:
            return None
        # A copy that is not in `sys.modules` can fail where a process would not, as when it pickles itself.
        return None if launch and result.outcome == "failed" else result

    def _run_apart(self, packed: bytes, seed: int, transport: str) -> Result:
        def build(copier: _Copier, recipe: Recipe) -> Any:
            room, streams = Room(), Streams(recipe.seed, self._streams_apart)
            copy = room.call(copier.fresh, recipe)
            room.contexts = copy.modules.in_use, lambda: streams
            return room.house(partial(built, _with_classes(recipe, copy)))

        def launch(recipes: Sequence[Recipe], deadline_s: float) -> Any:
            return inline_robots(recipes, deadline_s, partial(build, _Copier(recipes)))

        plan = Plan.unpacked(packed, _opened(self._captured))
        own = launch if transport == "inline" else None
        return execute(plan, seed, transport, launch=own, keeps_tables=False)


def _opened(captured: Capture) -> Copy:
    try:
        return captured.open()
    except BadInput as error:
        raise CannotLoad(str(error)) from None
    except (Exception, SystemExit) as error:
        raise CannotLoad(
            f"a worker cannot load the study's code: {type(error).__name__}: {error}. "
            "Put the libraries and data files that it needs wherever workers run."
        ) from None


def _with_classes(recipe: Recipe, copy: Copy) -> Recipe:
    kind, *parts = copy.classes
    return replace(recipe, kind=kind, parts=dict(zip(recipe.parts, parts)))


class _Copier:
    """Makes a copy of each robot's classes, as they are when the run starts."""

    def __init__(self, recipes: Sequence[Recipe]) -> None:
        self._modules, self._captures = Modules.current(), dict[tuple[type, ...], Capture]()
        self._kept: dict[tuple[int, tuple[type, ...]], tuple[Copy, Snapshot]] = {}
        for recipe in recipes:
            self._captured(recipe)

    def knows(self, recipes: Sequence[Recipe]) -> bool:
        return all(recipe.classes in self._captures for recipe in recipes)

    def fresh(self, recipe: Recipe) -> Copy:
        return self._captured(recipe).open()

    def unused(self, recipe: Recipe) -> Copy:
        """The copy that this id had before, if that is still as it was."""
        key = recipe.robot, recipe.classes
        if key not in self._kept or self._kept[key][1].has_changed():
            copy = self.fresh(recipe)
            self._kept[key] = copy, Snapshot(copy)
        return self._kept[key][0]

    def _captured(self, recipe: Recipe) -> Capture:
        if recipe.classes not in self._captures:
            self._captures[recipe.classes] = capture(recipe.classes, self._modules)
        return self._captures[recipe.classes]


class _Quick:
    """One copy of the code, which serves run after run for as long as they leave it as it was."""

    def __init__(self, captured: Capture, transport: str) -> None:
        with watching() as inputs:
            self.copy = _opened(captured)
        self.read_on_loading = inputs.read()
        self._copier: _Copier | None = None
        self._copy_s = float("inf")
        if transport == "inline" and captured.libraries <= _PLAIN_LIBRARIES:
            began_s = time.process_time()
            captured.open()  # the first also imported and compiled
            self._copy_s = time.process_time() - began_s
        self._snapshot = Snapshot(self.copy)

    def look(self, folder: str, at_state: bool = True) -> None:
        if os.getcwd() != folder or (at_state and self._snapshot.has_changed()):
            raise CalledOff

    @contextmanager
    def launch(self, folder: str, recipes: Sequence[Recipe], deadline_s: float) -> Iterator[Transport]:
        def build(recipe: Recipe) -> Any:
            copy = self.copy
            if self._copier and is_copied and not recipe.is_stock:
                copy = self._copier.unused(recipe)
                recipe = _with_classes(recipe, copy)
            with copy.modules.in_use():
                robot = built(recipe)
            self.look(folder, at_state=False)
            return robot

        is_cheap = self._copy_s * len(recipes) <= _COPIES_S
        is_copied = is_cheap and not all(recipe.is_stock for recipe in recipes)
        if is_copied and not (self._copier and self._copier.knows(recipes)):
            self._copier = _Copier(recipes)
        with inline_robots(recipes, deadline_s, build) as robots:
            with _Hidden(self.copy.modules).in_use() if is_copied else nullcontext():
                yield _Looking(robots, partial(self.look, folder))
            self.look(folder)


class _Hidden(Modules):
    """In view while each robot has a copy, as `sys.modules` cannot hold every one's own.

    Code that looks its module up there, as unpickling does, would otherwise get another copy's classes.
    """

    def __init__(self, shared: Modules) -> None:
        super().__init__()
        self.sources, self.search_path, self.arguments = shared.sources, shared.search_path, shared.arguments
        self.shown, self.restored = dict.fromkeys(shared.shown), []

    def with_state(self, *_module: Any) -> NoReturn:
        raise CalledOff


class _Looking:
    """A transport that looks at ever longer intervals, so that a long run is not done twice over."""

    def __init__(self, transport: Transport, look: Any) -> None:
        self.ask, self.replace = transport.ask, transport.replace
        self._turn, self._look = transport.turn, look
        self._began_s, self._next_s = time.monotonic(), _FIRST_LOOK_S

    def turn(self, turns: Batch) -> Sequence[Any]:
        if (now_s := time.monotonic() - self._began_s) > self._next_s:
            self._next_s = 2 * now_s
            self._look()
        return self._turn(turns)
