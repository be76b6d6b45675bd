"""Run a scenario once, and print what happened."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from hubbub.base.bad_input import BadInput
from hubbub.broker.remote.listening import JOIN_DEADLINE_S, KEY_FILE, Listen, parse_ids
from hubbub.runs.folder import summary_json
from hubbub.runs.result import RunFailed
from hubbub.runs.running import Show, run_plan
from hubbub.settings.plan import Plan, make_plan
from hubbub.settings.toml_text import parse_setting, split_assignments
lazy from hubbub.reports.pages import open_in_browser
lazy from hubbub.reports.writing import report


def add_scenario_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenario", metavar="SCENARIO", help="a name from `hubbub list`, a .toml or a .py file"
    )
    parser.add_argument("settings", metavar="KEY=VALUE", nargs="*", default=[], help="such as radio.loss=0.2")


def plan_from(arguments: Namespace) -> Plan:
    texts = split_assignments(arguments.settings)
    for option in "seed", "transport", "out", "listen":
        if option in texts and option in arguments:
            raise BadInput(f"{option} is not a setting. Write --{option} {texts[option][:60]}.")
    values = {key: parse_setting(key, text) for key, text in texts.items()}
    try:
        return make_plan(arguments.scenario, values)
    except BadInput as error:
        listed = [key for key, value in values.items() if isinstance(value, str) and "," in value]
        if any(f"{key} is " in str(error) for key in listed):
            raise BadInput(f"{error} For several values, use `hubbub sweep`.") from None
        raise


def add_arguments(parser: ArgumentParser) -> None:
    add_scenario_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="fixes the run; by default, a new one")
    parser.add_argument("--transport", choices=["process", "tcp", "inline"], help="by default, process")
    parser.add_argument("--out", type=Path, metavar="DIR", help="store the settings, summary and trace here")
    parser.add_argument("--json", action="store_true", help="print the summary as one JSON object")
    parser.add_argument(
        "--open",
        action="store_true",
        help="open its replay, or its live page; without --out, store it under results/",
    )
    parser.add_argument(
        "--live", action="store_true", help="serve a page to watch and steer it from; stores as --open does"
    )
    parser.add_argument(
        "--pace", type=float, metavar="X", help="simulated seconds to a real one (with --live, 1)"
    )
    remote = parser.add_argument_group("robots on other machines (docs/remote.md)")
    remote.add_argument("--listen", metavar="HOST[:PORT]", help="wait here for `hubbub join`; implies tcp")
    remote.add_argument("--remote", metavar="IDS", help="the robots to wait for, as 1,4-7; by default, all")
    remote.add_argument("--keys", metavar="FILE", help=f"where to write the key file ({KEY_FILE})")
    remote.add_argument(
        "--join-deadline", type=float, metavar="S", help=f"seconds to wait for a robot ({JOIN_DEADLINE_S:g})"
    )


def _listen_from(arguments: Namespace) -> Listen | None:
    options = {
        "robots": None if arguments.remote is None else parse_ids(arguments.remote),
        "key_file": arguments.keys,
        "join_deadline_s": arguments.join_deadline,
    }
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    if arguments.listen is not None:
        return Listen(arguments.listen, **given)
    if given:
        raise BadInput("--remote, --keys and --join-deadline go only with --listen ADDRESS.")
    return None


def main(arguments: Namespace) -> int:
    with redirect_stdout(sys.stderr):  # what users' code prints is not a result
        show = Show(arguments.live, arguments.pace, arguments.open)
        plan, listen = plan_from(arguments), _listen_from(arguments)
        result, out = run_plan(plan, arguments.seed, arguments.transport, arguments.out, listen, show)
    if arguments.json:
        print(summary_json(result).decode())
    elif result.outcome != "failed":
        print(result)
    if result.outcome == "failed":
        print(f"hubbub: {RunFailed(result)}", file=sys.stderr)
    if arguments.open and out and not arguments.live:
        page = report(out)
        print(f"The replay is {page}", file=sys.stderr)
        open_in_browser(page.absolute().as_uri())
    return int(result.outcome == "failed")
