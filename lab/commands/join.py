"""Run robots for a broker that was started with `hubbub run --listen`."""

from argparse import ArgumentParser, Namespace

from hubbub.broker.remote.joining import PATIENCE_S, join
from hubbub.broker.remote.listening import parse_ids


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("key_file", metavar="KEYFILE", help="a copy of the key file that the broker wrote")
    parser.add_argument("--robots", metavar="IDS", help="such as 1,4-7; by default, all that it waits for")
    parser.add_argument(
        "--code",
        metavar="FILE.py[:CLASS]",
        action="append",
        default=[],
        help="your own classes that the broker may start here; a module works too, and so do several",
    )
    parser.add_argument("--broker", metavar="HOST[:PORT]", help="dial this, not the key file's address")
    parser.add_argument(
        "--patience",
        type=float,
        default=PATIENCE_S,
        metavar="S",
        help="end the robots after so many seconds without the broker (%(default)g)",
    )


def main(arguments: Namespace) -> int:
    robots = None if arguments.robots is None else parse_ids(arguments.robots)
    join(
        arguments.key_file,
        robots,
        code=arguments.code,
        broker=arguments.broker,
        patience_s=arguments.patience,
    )
    return 0
