"""One run, from checked settings to its result."""

import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from hubbub.broker.engine import Engine
from hubbub.broker.inline import inline_robots
from hubbub.broker.jobs import Recipe, Transport
from hubbub.broker.listening import Listen
from hubbub.broker.picture import Table
from hubbub.broker.trace import Trace
from hubbub.broker.world import Findings
from hubbub.failure import explain
from hubbub.noise.bad_input import BadInput
from hubbub.noise.payload import plain_value
from hubbub.plan import Plan, Scenario, check_seed, make_plan
from hubbub.progress import progress_bar
from hubbub.remarks import idle_radio_settings, unplayed_events
from hubbub.result import Result, RunFailed
from hubbub.run_folder import claim, store

Launcher = Callable[[Sequence[Recipe], float], AbstractContextManager[Transport]]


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
    Raises `BadInput` before anything starts, or `RunFailed` if a robot or the world breaks.
    """
    result = run_plan(make_plan(scenario, settings), seed, transport, Path(out) if out else None, listen)
    if result.outcome == "failed":
        raise RunFailed(result)
    return result


def run_plan(
    plan: Plan, seed: int | None, transport: str | None, out: Path | None, listen: Listen | str | None
) -> Result:
    """One run for a person to watch, with the options of `run`."""
    transport = transport or ("process" if listen is None else "tcp")
    launch = launcher(transport, plan.settings.robots, listen)
    return execute(plan, seed, transport, out, show_progress=True, launch=launch)


def launcher(transport: str, robots: int, listen: Listen | str | None = None) -> Launcher:
    """What starts the robots on a transport, if it can take so many."""
    if listen is not None and transport != "tcp":
        raise BadInput(f"transport is {transport!r}, but robots on other machines need tcp. Leave it out.")
    if transport == "inline":
        return inline_robots
    if transport in ("process", "tcp"):
        from hubbub.broker.nursery import make_room
        from hubbub.broker.processes import robot_processes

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
    show_progress: bool = False,
    launch: Launcher | None = None,
) -> Result:
    """Run a plan. If it breaks, the result's outcome is `failed`. `launch` replaces the transport's own."""
    began = time.perf_counter()
    seed = check_seed(next(each for each in (seed, plan.seed, secrets.randbelow(10**9)) if each is not None))
    launch = launch or launcher(transport, plan.settings.robots)
    world, command = plan.new_world(), plan.command(seed, transport)
    with ExitStack() as stack:
        file = stack.enter_context(claim(out, plan, seed)) if out else None
        header = {"scenario": plan.scenario, "seed": seed, "settings": plan.values, "command": command}
        header |= {key: getattr(world, key) for key in ("robot_radius_m", "sense_names", "action_names")}
        trace = Trace(file, **header)
        engine = Engine(world, seed, trace)
        if show_progress:
            stack.enter_context(progress_bar(engine, plan.scenario))
        started = ended = error = None
        findings = Findings()
        try:
            recipes = list(map(engine.recipe, engine.swarm.robots))
            with launch(recipes, plan.settings.turn_deadline_s) as robots:
                started = time.perf_counter()
                engine.run(robots)
                ended = time.perf_counter()
            engine.post.close(engine.swarm.now_ns)
            findings = _as_plain_data(engine.findings)
            unused = unplayed_events(plan.settings, engine.swarm.now_s) + idle_radio_settings(plan.settings)
            findings.remarks = [*findings.remarks, *unused]
        except BadInput:
            raise
        except Exception as failure:
            error = explain(failure, engine.swarm.now_s)
            engine.post.abandon(engine.swarm.now_ns)
        ended = ended or time.perf_counter()
        started = started or ended
        result = Result(
            scenario=plan.scenario,
            seed=seed,
            settings=plan.values,
            outcome="failed" if error else "timed_out" if findings.timed_out else "finished",
            metrics=findings.metrics,
            digest=trace.digest,
            turns=engine.turns,
            sim_s=engine.swarm.now_s,
            wall={"start_s": started - began, "run_s": ended - started},
            radio=engine.post.radio.summary(engine.swarm.now_ns),
            tables=findings.tables,
            remarks=findings.remarks,
            command=command,
            error=error,
            learned=findings.learned,
        )
        for table in result.tables:
            engine.swarm.show(table)
        trace.note("end", engine.swarm.now_ns, result.outcome)
    if out:
        store(out, result)
    return result


def _as_plain_data(findings: Findings) -> Findings:
    """Worlds may report numpy's numbers."""
    values = msgspec.to_builtins(vars(findings), enc_hook=plain_value)
    for name, value in values["metrics"].items():
        if not isinstance(value, int | float | None):
            raise TypeError(f"the metric {name} is {value!r:.60}, but must be a number, a boolean or None")
    return Findings(**values | {"tables": [Table(**table) for table in values["tables"]]})
