"""Repeat a paper's experiments, and print our figures beside its own. The same command resumes."""

from argparse import ArgumentParser, Namespace

from hubbub.commands.sweep import add_study_arguments
from hubbub.studies.replication import papers, replicate


def add_arguments(parser: ArgumentParser) -> None:
    known = papers()
    parser.add_argument("paper", metavar="PAPER", help=" or ".join(known))
    listed = "; ".join(f"{paper} has {', '.join(files)}" for paper, files in known.items())
    parser.add_argument("names", metavar="NAME", nargs="*", default=[], help=f"only these studies: {listed}")
    add_study_arguments(parser)


def main(arguments: Namespace) -> int:
    options = {key: getattr(arguments, key) for key in ("runs", "seed", "out", "shard", "jobs", "scheduler")}
    replication = replicate(arguments.paper, *arguments.names, slow=arguments.all, **options)
    print(f"{replication}\n\nEvery run is in {replication.folder}")
    return int(any(study.outcomes["failed"] for study in replication.studies.values()))
