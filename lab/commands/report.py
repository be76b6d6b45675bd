"""Write DIR/report.html: a replay of a run, or the tables and figures of a sweep or a replication."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hubbub.commands.trace import add_window_arguments
from hubbub.reports.writing import GIF_FILE, report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="the --out folder of run, sweep or replicate"
    )
    parser.add_argument("--gif", action="store_true", help=f"for a run, also write DIR/{GIF_FILE}")
    add_window_arguments(parser)


def main(arguments: Namespace) -> int:
    print(report(arguments.folder, arguments.gif, from_s=arguments.from_s, until_s=arguments.until_s))
    if arguments.gif:
        print(arguments.folder / GIF_FILE)
    return 0
