"""Checks that a seed fixes a scenario's run, and finds the first turn at which it does not."""

import json
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import zip_longest
from operator import itemgetter
from pathlib import Path
from shutil import copytree
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import msgpack
from msgspec.structs import astuple

from hubbub.base.bad_input import Failure
from hubbub.base.payload import pack
from hubbub.broker.arrays.acts import Answer
from hubbub.broker.arrays.apart import each_alone, mapped
from hubbub.broker.jobs import Batch, Recipe, Share, Transport, sendable
from hubbub.broker.transport.children import Child, die_when_told
from hubbub.broker.transport.linux import die_with_parent
from hubbub.runs.one_run import Launcher
from hubbub.runs.result import Result, RunFailed
from hubbub.runs.row_check import PARTS, RowCheck, plain_parts
from hubbub.runs.running import execute, launcher
from hubbub.settings.plan import Plan, Scenario, make_plan

_TURNS_FILE, _ENDING_FILE = "turns.msgpack", "ending.json"
_ARRAYS_FILE = "arrays"  # is there if any array robot had a turn
_PARTS = ("senses", "heard", "reward", *PARTS)
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Rule:
    """A way to run that must change nothing, and what is usually to blame if it does."""

    how: str
    suspects: str
    transport: str = "inline"
    traced: bool = False
    fresh_interpreter: bool = False
    remark: str = ""  # on how it was kept


_SHARED_STATE = (
    "Inline robots share one process, and these do not. Look for a class attribute or a global "
    "that robots share with each other or with the world."
)
_ROUNDING = (
    "No row depends on another, but some round differently when alone, as matrix products do: first in {}. "
    "So processes give the digest {}, and inline another."
)
_ROWS_ALONE = Rule(
    "with each row alone",
    "Look for a dtype that changes with the rows, and for a class attribute or a global.",
)
RULES = (
    Rule(
        "a second time",
        "Look for `random` or `numpy.random` where self.rng or swarm.chance belongs, for the real time, "
        "for a class attribute or a global that outlives a run, and for a setting that the world changes.",
    ),
    Rule(
        "with a trace",
        "Look for something that draw(), or code under `if swarm.recording`, changes or draws at random.",
        traced=True,
    ),
    Rule(
        "in a fresh interpreter",
        "It had another PYTHONHASHSEED. Look for hash(), id() and the order of a set; sorted() fixes that.",
        fresh_interpreter=True,
    ),
    _ROWS_ALONE,
    Rule("on the process transport", _SHARED_STATE, transport="process"),
    Rule("on the tcp transport", _SHARED_STATE, transport="tcp"),
)


class CheckFailed(Failure, AssertionError):
    """Two runs of one seed differ. The text says where."""


def check(scenario: Scenario, *, seed: int | None = None, **settings: Any) -> Result:
    """Run a scenario in every way that must make no difference, and give the result that all agree on.

    Raises `CheckFailed` at the first way that does make one, and `RunFailed` if it cannot run at all.
    """
    *_, (_, result) = rules_kept(make_plan(scenario, settings), seed)
    return result


def rules_kept(plan: Plan, seed: int | None) -> Iterator[tuple[Rule, Result]]:
    """Each rule as soon as it has held, with the result of the inline run that all are held against."""
    seed = (plan.seed or 0) if seed is None else seed
    # What cannot be checked is refused before anything runs, and classes are packed before a run marks them.
    plan.refuse_a_person()
    for rule in RULES:
        launcher(rule.transport, plan.settings.robots)
    code = pickle.dumps((plan, seed))
    with TemporaryDirectory(prefix="hubbub-") as folder:
        result = _record(plan, seed, first := Path(folder))
        if result.outcome == "failed":
            raise RunFailed(result)
        for rule in RULES:
            if rule is _ROWS_ALONE and not (first / _ARRAYS_FILE).exists():
                continue
            with TemporaryDirectory(prefix="hubbub-") as other:
                second, difference, rows = Path(other), None, RowCheck()
                if rule.fresh_interpreter:
                    difference = _record_afresh(code, second)
                else:
                    start = rows.launch if rule is _ROWS_ALONE else None
                    again = _record(plan, seed, second, rule.transport, rule.traced, start)
                if leak := rows.leak:
                    heading = f"A row first depends on others in {leak.where}:"
                    difference = _both(heading, leak.together, leak.alone, rule)
                    rule = replace(rule, suspects=leak.why)
                elif rows.rounding and again.outcome != "failed":
                    copytree(second, first, dirs_exist_ok=True)  # which processes must now match
                    remark = _ROUNDING.format(rows.rounding.where, again.digest)
                    rule = replace(rule, how=f"{rule.how}, but for rounding", remark=remark)
                    result.remarks = [*result.remarks, remark]
                if difference := difference or _difference(first, second, rule):
                    raise CheckFailed(
                        f"seed {seed} of {plan.scenario} runs differently {rule.how}.\n"
                        f"{difference}\n{rule.suspects}"
                    )
            yield rule, result


class _Witness:
    """A transport that writes down each turn. A trace would not do, as a world can tell that one is on."""

    def __init__(self, transport: Transport, file: BinaryIO) -> None:
        self.transport, self.file, self.met_arrays = transport, file, False
        self.ask, self.replace = transport.ask, transport.replace

    def turn(self, turns: Batch) -> Sequence[Any]:
        heard = [list(map(astuple, inbox)) for inbox in turns.heard]
        # Packed first, because an inline robot may change what it is given.
        given = list(map(pack, zip(turns.senses, heard, turns.rewards)))
        self.met_arrays |= bool(turns.shares)
        rows_given = list(map(_rows_given, turns.shares))
        acts = self.transport.turn(turns)
        for robot, packed, act in zip(turns.robots, given, acts):
            extras = sendable(robot, turns.extras.get(robot, {}))
            done = *sendable(robot, act), extras.get("sleep_s"), extras.get("wake_on_message", False)
            self.file.write(pack((turns.time_s, robot)) + packed + pack(done))
        for share, given in zip(turns.shares, rows_given):
            parts = [each for answer in share.answers for each in plain_parts(Answer(share.name, *answer))]
            for robot, packed, done in zip(share.robots.tolist(), given, parts):
                self.file.write(pack((turns.time_s, robot)) + packed + pack(done))
        return acts


def _rows_given(share: Share) -> list[bytes]:
    given = []
    for alone in each_alone(share.turns):
        heard = zip(*(column.tolist() for column in astuple(alone.heard)[1:] if column is not None))
        given.append(pack((mapped(alone.senses, itemgetter(0)), list(heard), alone.reward[0])))
    return given


def _record(
    plan: Plan,
    seed: int,
    folder: Path,
    transport: str = "inline",
    traced: bool = False,
    start: Launcher | None = None,
) -> Result:
    @contextmanager
    def launch(recipes: Sequence[Recipe], deadline_s: float) -> Iterator[Any]:
        begin = start or launcher(transport, plan.settings.robots)
        with begin(recipes, deadline_s) as robots, (folder / _TURNS_FILE).open("ab") as file:
            yield (witness := _Witness(robots, file))
        if witness.met_arrays:
            (folder / _ARRAYS_FILE).touch()

    (folder / _TURNS_FILE).touch()
    result = execute(plan, seed, transport, folder / "run" if traced else None, launch=launch)
    ending = {f"the metric {name}": value for name, value in result.metrics.items()}
    for name in ("outcome", "sim_s", "tables", "remarks", "learned", "radio", "digest"):
        ending[f"the result's {name}"] = getattr(result, name)
    # As text, so that NaN equals itself and 1 differs from 1.0.
    texts = {name: repr(value) for name, value in ending.items()}
    (folder / _ENDING_FILE).write_text(json.dumps([result.error, texts]))
    return result


def _record_afresh(code: bytes, folder: Path) -> str | None:
    """Gives the reason, if the interpreter could not finish."""
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    env = os.environ | {"PYTHONHASHSEED": hash_seed}
    with Child(__name__, (), str(folder), stdin=PIPE, stdout=DEVNULL, stderr=PIPE, env=env) as child:
        try:
            _, printed = child.communicate(code)
        finally:
            how = child.end(grace_s=0)
    if (folder / _ENDING_FILE).exists():
        return None
    return f"That interpreter {how}:\n{printed.decode(errors='replace')}"


def _difference(first: Path, second: Path, rule: Rule) -> str | None:
    _, expected = json.loads((first / _ENDING_FILE).read_text())
    error, found = json.loads((second / _ENDING_FILE).read_text())
    if expected == found:
        return None
    for one, other in zip_longest(_turns(first), _turns(second)):
        if other is None and error:
            break
        if one is None or other is None or one[0] != other[0]:
            where = "The first difference is in whose turn comes next:"
            return _both(where, _whose(one), _whose(other), rule)
        for part, value, other_value in zip(_PARTS, one[1], other[1]):
            if repr(value) != repr(other_value):
                where = f"The first difference is in `{part}` of {_whose(one)}:"
                return _both(where, repr(value), repr(other_value), rule)
    if error:
        return f"That run failed: {error}"
    name = next(name for name in expected | found if expected.get(name) != found.get(name))
    where = f"Every turn is the same, but {name} differs:"
    return _both(where, expected.get(name, "absent"), found.get(name, "absent"), rule)


def _turns(folder: Path) -> Iterator[Any]:
    """Each turn's (time, robot), and its `_PARTS`."""
    with (folder / _TURNS_FILE).open("rb") as file:
        records = msgpack.Unpacker(file, use_list=False, strict_map_key=False)
        for whose, given, act in zip(records, records, records):
            yield whose, given + act


def _whose(turn: Any) -> str:
    return "robot {1} at {0:.9g} s".format(*turn[0]) if turn else "nobody: the run is over"


def _both(heading: str, one: str, other: str, rule: Rule) -> str:
    """Two values, one above the other. Long ones are cut to the place where they part."""
    alike = next((place for place, pair in enumerate(zip(one, other)) if pair[0] != pair[1]), len(one))
    start = max(0, min(alike, len(other)) - _SHOWN_CHARACTERS // 2)
    end = start + _SHOWN_CHARACTERS
    lines = [heading]
    for label, text in ("at first", one), (rule.how, other):
        before, after = "..." if start else "", "..." if len(text) > end else ""
        lines.append(f"  {label:{len(rule.how)}}  {before}{text[start:end]}{after}")
    return "\n".join(lines)


if __name__ == "__main__":
    die_when_told()
    die_with_parent(int(sys.argv[1]))
    _plan, _seed = pickle.loads(sys.stdin.buffer.read())
    _record(_plan, _seed, Path(sys.argv[2]))
