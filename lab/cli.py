"""The `hubbub` command. Only the command that is asked for gets imported, so that help comes at once."""

import argparse
import atexit
import errno
import gc
import os
import signal
import sys
from importlib import import_module

from hubbub.base.bad_input import BadInput, Failure, nearest

# Each is a module in `commands/` with `add_arguments(parser)` and `main(arguments) -> exit status`.
COMMANDS = {
    "run": "run a scenario once",
    "sweep": "run every combination of some settings, many times",
    "replicate": "repeat a paper's experiments, and compare",
    "merge": "join the shards of a sweep or a replication",
    "report": "write report.html for a run, a sweep or a replication",
    "trace": "print a run's trace as JSON Lines",
    "list": "show the scenarios, or one's settings",
    "check": "check that a scenario repeats from its seed on every transport",
    "join": "run robots for a broker on another machine",
}


def main(words: list[str] | None = None) -> int:
    """With no `words`, take the command line's, and expect the process to end afterwards."""
    is_whole_process, words = words is None, sys.argv[1:] if words is None else words
    # Robots and sweep workers are the parallel part; numpy's own threads would only slow their start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(_collect_once)
    _open_closed_streams()
    try:
        if not words or words[0] not in COMMANDS:
            return _help(words)
        command = import_module(f"hubbub.commands.{words[0]}")
        name = f"hubbub {words[0]}"
        parser = argparse.ArgumentParser(name, description=command.__doc__, allow_abbrev=False)
        command.add_arguments(parser)
        status: int = command.main(_parsed(parser, words[1:]))
        sys.stdout.flush()
        return status
    except BadInput as error:
        return _complain(error, 2)
    except Failure as failure:
        return _complain(failure, 1)
    except KeyboardInterrupt:
        return _complain("interrupted", 130)
    except BrokenPipeError:  # as in `hubbub trace DIR | head`
        return 128 + signal.SIGPIPE
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        way_out = " Raise `ulimit -n`." if error.errno == errno.EMFILE else ""
        return _complain(f"{place}{error.strerror}.{way_out}" if error.strerror else error, 1)
    finally:
        # Nothing is left to catch Ctrl-C, which would show a traceback of Python's own tidying up.
        if is_whole_process and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            sys.stdout.flush()
        except OSError:  # Python would complain again when it flushes at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _parsed(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    arguments, unknown = parser.parse_known_intermixed_args(words)
    if unknown:
        way_out = " A setting is written with no dashes, as in robots=3." if "settings" in arguments else ""
        raise BadInput(f"`{parser.prog}` does not take {unknown[0][:60]}; see its --help.{way_out}")
    return arguments


def _open_closed_streams() -> None:
    """After `2>&-`, the next file or socket would get that number, and whatever is printed."""
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, nothing := open(os.devnull, "r+"))  # noqa: SIM115
            os.set_inheritable(nothing.fileno(), True)


def _help(words: list[str]) -> int:
    if words and not words[0].startswith("-"):
        way_out = nearest(words[0], COMMANDS) or " See hubbub --help."
        raise BadInput(f"there is no command {words[0]}.{way_out}")
    if words == ["--version"]:
        print(import_module("importlib.metadata").version("hubbub"))
        return 0
    parser = argparse.ArgumentParser("hubbub", description="A lab for robot swarms that must communicate.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    parser.parse_args(words or ["--help"])
    return 2


def _collect_once() -> None:
    """Python would search the heap several times as it exits: a tenth of a second once numba is loaded."""
    gc.collect()
    gc.freeze()


def _complain(what: object, status: int) -> int:
    print(f"hubbub: {what}", file=sys.stderr)
    return status
