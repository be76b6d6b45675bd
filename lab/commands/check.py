"""Check that a seed fixes a scenario's run: twice over, with a trace, in a fresh interpreter and on every
transport. If it does not, show the first turn that differs."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout

from hubbub.commands.run import add_scenario_arguments, plan_from
from hubbub.runs.conformance import rules_kept


def add_arguments(parser: ArgumentParser) -> None:
    add_scenario_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="the seed to check; by default, 0")


def main(arguments: Namespace) -> int:
    results = sys.stdout
    with redirect_stdout(sys.stderr):  # what users' code prints is not a result
        for rule, result in rules_kept(plan_from(arguments), arguments.seed):  # noqa: B007
            print(f"the same {rule.how}", file=results, flush=True)
            if rule.remark:
                print(f"  {rule.remark}", file=results, flush=True)
    print(f"{result.scenario} passes: {result.turns:,} turns from seed {result.seed}, digest {result.digest}")
    return 0
