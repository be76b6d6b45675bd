"""Show the scenarios, or one's settings with their defaults. A name ends in its unit."""

from argparse import ArgumentParser, Namespace

from hubbub.base.bad_input import BadInput
from hubbub.broker.world import World
from hubbub.printing import tabulated
from hubbub.settings.catalogue import find_world, installed, settings_class
from hubbub.settings.sections import described
from hubbub.settings.toml_text import format_value


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", nargs="?", help="a name, or a .py file")


def main(arguments: Namespace) -> int:
    if not arguments.scenario:
        print(tabulated([(name, _about(name)) for name in sorted(installed())]))
        return 0
    name, world = find_world(arguments.scenario)
    settings = described(settings_class(world))
    rows = [(key, format_value(default), meaning) for key, default, meaning in settings]
    rows.sort(key=lambda row: "." in row[0])
    print(f"{name}: {_headline(world)}\n")
    print(tabulated(rows, ["setting", "default", "meaning"]))
    return 0


def _about(name: str) -> str:
    try:
        return _headline(find_world(name)[1])
    except BadInput as error:  # one broken package must not hide the rest
        return str(error)


def _headline(world: type[World]) -> str:
    return (world.__doc__ or "").strip().partition("\n")[0]
