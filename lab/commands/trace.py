"""Print a run's trace as JSON Lines. To see why robot 2 did not hear robot 0: --robot 2 --sender 0."""

import sys
from argparse import ArgumentParser, Namespace
from math import inf
from pathlib import Path

import msgspec

from hubbub.base.bad_input import BadInput
from hubbub.reports.stored_run import Window, check_digest, open_trace, read_summary
from hubbub.reports.trace_lines import KINDS, Lines


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="from `hubbub run --out DIR`")
    parser.add_argument(
        "--robot", type=int, metavar="ID", help="this robot's turns and frames, and the others' fates at it"
    )
    parser.add_argument("--sender", type=int, metavar="ID", help="only this robot's frames")
    parser.add_argument("--fate", help="only frames with this fate, such as lost or out_of_range")
    parser.add_argument(
        "--kind", action="append", choices=KINDS, metavar="KIND", help=f"only these: {', '.join(KINDS)}"
    )
    add_window_arguments(parser)


def add_window_arguments(parser: ArgumentParser) -> None:
    when = "at this simulated second"
    parser.add_argument("--from", dest="from_s", type=float, default=0.0, metavar="S", help=f"start {when}")
    parser.add_argument("--until", dest="until_s", type=float, default=inf, metavar="S", help=f"stop {when}")


def main(arguments: Namespace) -> int:
    window = Window(arguments.from_s, arguments.until_s)
    trace, result = open_trace(arguments.folder), read_summary(arguments.folder)
    for option in ("robot", "sender"):
        if (robot := getattr(arguments, option)) is not None and not 0 <= robot < trace.robots:
            raise BadInput(f"--{option} is {robot}, but this run's ids are 0 to {trace.robots - 1}.")
    lines = Lines(trace, window, arguments.kind, arguments.robot, arguments.sender, arguments.fate)
    if not lines.kinds:
        raise BadInput("--sender and --fate choose frames, but --kind leaves frames out. Drop one of them.")
    for line in lines:
        sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")
    check_digest(trace, result)
    if arguments.fate is not None and arguments.fate not in lines.fates_seen:
        seen = ", ".join(sorted(lines.fates_seen)) or "none"
        print(f"hubbub: no frame here has the fate {arguments.fate}. Their fates: {seen}.", file=sys.stderr)
    if trace.outcome is None:
        print(f"hubbub: {trace.path} stops before the run's end.", file=sys.stderr)
    return 0
