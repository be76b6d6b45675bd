"""One run, from checked settings to its result."""

import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack, chdir, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from hubbub.base.bad_input import BadInput
from hubbub.broker.engine import Engine
from hubbub.broker.remote.listening import Listen
from hubbub.broker.transport.inline import inline_robots
from hubbub.live.pacer import Pacer, checked_pace
from hubbub.runs.folder import claim, give_up, unused_folder
from hubbub.runs.header import new_trace
from hubbub.runs.one_run import Launcher, Run
from hubbub.runs.progress import progress_bar
from hubbub.runs.result import Result, RunFailed
from hubbub.runs.stopping import Stop
from hubbub.settings.plan import Plan, Scenario, check_seed, make_plan
lazy from hubbub.broker.transport.processes import robot_processes
lazy from hubbub.broker.transport.supervisor import make_room
lazy from hubbub.live.watching import watching


@dataclass
class Show:
    """How a run is shown to a person."""

    live: bool = False
    pace: float | None = None
    in_browser: bool = False  # whether its page is opened

    def __post_init__(self) -> None:
        if not isinstance(self.live, bool):
            raise BadInput(f"live is {self.live!r:.40}, but must be True or False.")
        if self.live or self.pace is not None:
            self.pace = checked_pace(1 if self.pace is None else self.pace)


def run(
    scenario: Scenario,
    *,
    seed: int | None = None,
    transport: str | None = None,
    out: str | PathLike[str] | None = None,
    listen: Listen | str | None = None,
    **settings: Any,
) -> Result:
    """Run a scenario, a settings file or a `World` class, with these settings.

    `transport` is "process" by default, "inline", or "tcp", which `listen` implies.
    `pace=X` holds X simulated seconds to a real one, and `live=True` serves a page to watch and steer it
    from, unless the scenario has settings of those names.
    Raises `BadInput` before anything starts, or `RunFailed` if a robot or the world breaks.
    """
    plan = make_plan(scenario, settings, options=("live", "pace"))
    result, _ = run_plan(plan, seed, transport, Path(out) if out else None, listen, Show(**plan.options))
    if result.outcome == "failed":
        raise RunFailed(result)
    return result


def run_plan(
    plan: Plan,
    seed: int | None,
    transport: str | None,
    out: Path | None,
    listen: Listen | str | None,
    show: Show,
) -> tuple[Result, Path | None]:
    """One run for a person to watch, with the options of `run`. Also gives the folder it is stored in."""
    transport = transport or ("process" if listen is None else "tcp")
    launch = launcher(transport, plan.settings.robots, listen)
    if not out and (show.live or show.in_browser):  # a page is made from the stored trace
        out = unused_folder(plan.scenario)
    return execute(plan, seed, transport, out, show, launch), out


def launcher(transport: str, robots: int, listen: Listen | str | None = None) -> Launcher:
    """What starts the robots on a transport, if it can take so many."""
    if listen is not None and transport != "tcp":
        raise BadInput(f"transport is {transport!r}, but robots on other machines need tcp. Leave it out.")
    if transport == "inline":
        return inline_robots
    if transport in ("process", "tcp"):
        make_room(robots)
        if listen is not None:
            listen = (listen if isinstance(listen, Listen) else Listen(listen)).checked(robots)
        return partial(robot_processes, tcp=transport == "tcp", listen=listen)
    raise BadInput(f"transport is {transport!r}, but must be process, tcp or inline.")


def execute(
    plan: Plan,
    seed: int | None,
    transport: str,
    out: Path | None = None,
    show: Show | None = None,
    launch: Launcher | None = None,
    keeps_tables: bool = True,
) -> Result:
    """Run a plan. If it breaks, the result's outcome is `failed`. `launch` replaces the transport's own."""
    began = time.perf_counter()
    if seed is None:
        seed = secrets.randbelow(10**9) if plan.seed is None else plan.seed
    seed = check_seed(seed)
    launch = launch or launcher(transport, plan.settings.robots)
    with plan.modules.in_use(), ExitStack() as stack:
        world, command, stop = plan.new_world(), plan.command(seed, transport), Stop()
        file = None
        if out:
            stack.enter_context(stop.holding_signals())
            file = claim(out, plan, seed)
            stack.callback(_close_quietly, file)
        engine = Engine(world, seed, new_trace(file, plan, world, seed, command))
        folder = out and out.absolute()  # an inline robot may change folder
        run = Run(plan, seed, transport, command, engine, stop, folder)
        run.keeper.is_wanted = keeps_tables
        if show and show.pace:
            pacer = Pacer(show.pace)
            wait: Callable[[float], None] = time.sleep
            if show.live and out:
                wait = stack.enter_context(watching(engine, pacer, out, show.in_browser, stop))
            run.keep_pace(pacer, wait)
        has_bar = show and not plan.settings.needs_a_person
        bar = progress_bar(engine, plan.scenario) if has_bar else nullcontext()
        with bar, chdir(".") if out else nullcontext():  # comes back, if the world changes folder
            try:
                run.go(launch)
            except BadInput:
                if folder and not engine.turns:
                    give_up(folder)
                raise
        result = run.result(began)
        if out and file:
            run.store(out, file, result)
        if isinstance(run.failure, KeyboardInterrupt) and not stop.signal:  # from a handler that is not ours
            raise run.failure
    return result


def _close_quietly(file: BinaryIO) -> None:
    """For a run that ends by an exception, which a full disk must not hide."""
    with suppress(OSError):
        file.close()
