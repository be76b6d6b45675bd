"""Run every combination of some settings many times, and print estimates. The same command resumes."""

import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from hubbub.base.bad_input import BadInput
from hubbub.settings.toml_text import parse_setting, split_assignments
from hubbub.studies.define.definition import prepare
from hubbub.studies.execute.pools import choose_pool
from hubbub.studies.results.rows import RUNS_FILE
from hubbub.studies.sweeping import run_study

_MARK = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|[][{},]""")
# No value begins as the 000 of 1,000 does. 1,500 may well be two values, so that only gets a word.
_COMMA_IN_A_NUMBER = re.compile(r"(-?(0|[1-9]\d*),)+0\d")
_LIKE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}|[1-9]\d?(,\d{3})+")


def add_study_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, metavar="N", help="runs of each cell; by default, the file's")
    parser.add_argument("--seed", type=int, metavar="S", help="every cell has seeds S, S+1, ... (default 0)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="by default, a folder under results/")
    parser.add_argument("--all", action="store_true", help="also run the cells that are marked slow")
    parser.add_argument("--shard", metavar="I/N", help="run only part I of N, from 0; see `hubbub merge`")
    parser.add_argument("--jobs", type=int, metavar="J", help="runs at once; by default, one a core")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenario",
        metavar="SCENARIO",
        help="a name from `hubbub list`, SCENARIO/STUDY, a .toml or a .py file",
    )
    parser.add_argument(
        "settings", metavar="KEY=V1,V2", nargs="*", default=[], help="one value is fixed; several are varied"
    )
    add_study_arguments(parser)
    parser.add_argument(
        "--baseline",
        metavar="CELL",
        help="a variant or KEY=VALUE to compare with; by default, the first cell",
    )
    parser.add_argument("--transport", choices=["inline", "process", "tcp"], default="inline")


def main(arguments: Namespace) -> int:
    given = {key: split_values(key, text) for key, text in split_assignments(arguments.settings).items()}
    if misplaced := given.keys() & {"runs", "seed"}:
        raise BadInput(f"{min(misplaced)} is not a setting. Write --runs N --seed S for N seeds from S.")
    fixed = {key: values[0] for key, values in given.items() if len(values) == 1}
    grid = {key: values for key, values in given.items() if len(values) > 1}
    options = {key: getattr(arguments, key) for key in ("runs", "seed", "baseline", "shard")}
    pool = choose_pool(arguments.jobs, None, arguments.scheduler)
    with redirect_stdout(sys.stderr):  # what users' code prints is not a result
        prepared = partial(prepare, arguments.scenario, fixed, grid, arguments.all, **options)
        study = run_study(prepared, arguments.out, arguments.transport, pool)
    print(f"{study}\nEvery run is in {study.folder / RUNS_FILE}")
    return int(study.outcomes["failed"] > 0)


def split_values(key: str, text: str) -> list[object]:
    """The values between commas. Commas inside brackets or quotes belong to a value."""
    depth, start, texts = 0, 0, []
    for mark in _MARK.finditer(text):
        if mark[0] in ("[", "{"):
            depth += 1
        elif mark[0] in ("]", "}"):
            depth -= 1
        elif mark[0] == "," and not depth:
            texts.append(text[start : mark.start()].strip())
            start = mark.end()
    texts.append(text[start:].strip())
    if not all(texts):
        raise BadInput(f"{key}={text[:60]} has an empty value. Write {key}=A,B with no spaces.")
    if _COMMA_IN_A_NUMBER.match(text):
        raise BadInput(
            f"{key}={text[:60]} seems to have a comma inside a number, but commas separate values. "
            "Write a fraction as 0.05, and thousands as 1000."
        )
    if _LIKE_THOUSANDS.fullmatch(text):
        values, joined = " and ".join(texts), "".join(texts)
        print(
            f"hubbub: {key}={text} is the values {values}. For one number, write {joined}.", file=sys.stderr
        )
    return [parse_setting(key, each) for each in texts]
