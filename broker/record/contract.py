"""A robot's end of saving, loading and freezing. docs/robots.md gives the contract, and `keeper` uses it.

These requests wrap `on_tables`, `on_load` and `on_freeze`, so that tables keep their types on the wire.
"""

from collections.abc import Callable
from random import Random
from typing import Any

from hubbub.base.exact_json import Unstorable, tagged, untagged
from hubbub.base.payload import pack

SAVE, LOAD, START_TEST = "hubbub.save", "hubbub.load", "hubbub.start_test"
MAX_TABLES_BYTES = 1_000_000  # they travel as one answer


def _save(robot: Any) -> tuple[Any, str | None]:
    """The tagged tables, or why they cannot be stored. It may be asked at any time, so it changes nothing."""
    if not hasattr(robot, "on_tables"):
        return None, None
    rng = _own_rng(robot)
    draws = rng.getstate()
    try:
        tables = tagged(robot.on_tables())
    except Unstorable as error:
        return None, str(error)
    except Exception as error:
        return None, f"on_tables raised {error!a:.500}"
    finally:
        rng.setstate(draws)
    if (size := len(pack(tables))) > MAX_TABLES_BYTES:
        return None, f"it takes {size:,} bytes, but the limit is {MAX_TABLES_BYTES:,}"
    return tables, None


def _own_rng(robot: Any) -> Random:
    """A robot may have put another kind of generator in its place, which is then left alone."""
    return robot.rng if isinstance(robot.rng, Random) else Random(0)


def _load(robot: Any, tables: Any) -> bool:
    if can_load := hasattr(robot, "on_load"):
        robot.on_load(untagged(tables))
    return can_load


def _start_test(robot: Any, seed: str) -> bool:
    """Tells whether the robot has tables that it cannot be made to hold still."""
    if hasattr(robot, "on_load"):  # its draws must not depend on whether it trained or was loaded
        _own_rng(robot).seed(f"{seed}/{robot.id}")
    return hasattr(robot, "on_tables") and not hasattr(robot, "on_freeze")


REQUESTS: dict[str, Callable[..., Any]] = {SAVE: _save, LOAD: _load, START_TEST: _start_test}
