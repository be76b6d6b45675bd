"""Join the shards of a sweep or a replication into the folder that one command would have written."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hubbub.studies.merging import merge


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, metavar="DIR", nargs="+", help="a shard, or a folder of shards")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="a new or empty folder")


def main(arguments: Namespace) -> int:
    print(f"{merge(*arguments.folders, out=arguments.out)}\nEvery run is in {arguments.out}")
    return 0
