"""Run a scenario once, and print what happened."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path

from hubbub.plan import Plan, make_plan
from hubbub.result import RunFailed
from hubbub.run_folder import summary_json
from hubbub.running import execute
from hubbub.toml_text import parse_value, split_assignments


def add_scenario_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenario", metavar="SCENARIO", help="a name from `hubbub list`, a .toml or a .py file"
    )
    parser.add_argument("settings", metavar="KEY=VALUE", nargs="*", default=[], help="such as radio.loss=0.2")


def plan_from(arguments: Namespace) -> Plan:
    texts = split_assignments(arguments.settings)
    return make_plan(arguments.scenario, {key: parse_value(text) for key, text in texts.items()})


def add_arguments(parser: ArgumentParser) -> None:
    add_scenario_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="fixes the run; by default, a new one")
    parser.add_argument("--transport", choices=["process", "tcp", "inline"], default="process")
    parser.add_argument("--out", type=Path, metavar="DIR", help="store the settings, summary and trace here")
    parser.add_argument("--json", action="store_true", help="print the summary as one JSON object")


def main(arguments: Namespace) -> int:
    with redirect_stdout(sys.stderr):  # what users' code prints is not a result
        result = execute(plan_from(arguments), arguments.seed, arguments.transport, arguments.out, True)
    if arguments.json:
        print(summary_json(result).decode())
    elif result.outcome != "failed":
        print(result)
    if result.outcome == "failed":
        print(f"hubbub: {RunFailed(result)}", file=sys.stderr)
    return int(result.outcome == "failed")
