"""A robot's end of saving, loading and freezing. docs/robots.md gives the contract, and `keeper` uses it.

These requests wrap `on_tables`, `on_load` and `on_freeze`. Tables travel as a parcel of bytes, piece by
piece, so that they keep their types and may be far larger than an answer.
"""

from collections.abc import Callable
from random import Random
from typing import Any

from hubbub.base.exact_json import Unstorable, tagged, untagged
from hubbub.base.payload import UNSENDABLE, ArrayPacker, copied, pack, unpack

SAVE, LOAD, START_TEST = "hubbub.save", "hubbub.load", "hubbub.start_test"
GIVE_PIECE, TAKE_PIECE = "hubbub.give_piece", "hubbub.take_piece"
PIECE_BYTES = 1_000_000  # an answer holds a little more
MAX_TABLES_BYTES = 2**31
TOO_LARGE_TO_JUDGE = "tables of over 1 MB"


def parcel_of(tables: Any) -> bytes:
    """Raises `Unstorable`."""
    try:
        parcel = pack(tagged(tables, spell=bytes))
    except (MemoryError, OverflowError) as error:
        raise Unstorable(f"it is too large ({type(error).__name__})") from None
    if len(parcel) > MAX_TABLES_BYTES:
        raise Unstorable(f"it takes {len(parcel):,} bytes, but the limit is {MAX_TABLES_BYTES >> 20:,} MiB")
    return parcel


def tables_in(parcel: bytes | bytearray) -> Any:
    """Raises ValueError."""
    return untagged(unpack(parcel), read=_as_it_is)


def _as_it_is(data: Any) -> bytes:
    if type(data) is not bytes:
        raise TypeError("a parcel holds bytes as they are")
    return data


def _save(robot: Any) -> tuple[bytes | None, int | str]:
    """The parcel's first piece and its whole size, or None and why it cannot be stored.

    It may be asked at any time, so it changes nothing.
    """
    if not hasattr(robot, "on_tables"):
        return None, ""
    rng = _own_rng(robot)
    draws = rng.getstate()
    try:
        parcel = parcel_of(robot.on_tables())
    except Unstorable as error:
        return None, str(error)
    except Exception as error:
        return None, f"on_tables raised {error!a:.500}"
    finally:
        rng.setstate(draws)
    if len(parcel) > PIECE_BYTES:
        _desk(robot)[robot.id] = parcel
    return parcel[:PIECE_BYTES], len(parcel)


def _desk(robot: Any) -> dict[int, Any]:
    """Where parcels lie while they travel, by id: an array robot's object stands for many."""
    desk: dict[int, Any] = vars(getattr(robot, "_all_rows", robot)).setdefault("_parcels", {})
    return desk


def _give_piece(robot: Any, start: int) -> bytes:
    parcel: bytes = _desk(robot)[robot.id]
    if start + PIECE_BYTES >= len(parcel):
        del _desk(robot)[robot.id]
    return parcel[start : start + PIECE_BYTES]


def _take_piece(robot: Any, piece: bytes, is_last: bool) -> bool:
    if not hasattr(robot, "on_load"):
        return False
    _desk(robot).setdefault(robot.id, bytearray()).extend(piece)
    if is_last:
        robot.on_load(tables_in(_desk(robot).pop(robot.id)))
    return True


def _own_rng(robot: Any) -> Random:
    """A robot may have put another kind of generator in its place, which is then left alone."""
    return robot.rng if isinstance(robot.rng, Random) else Random(0)


def _judged(robot: Any, *arguments: Any) -> Any:
    """For a world that reads tables. A network's weights would take long to send, and mean nothing to it."""
    if not (method := getattr(robot, "on_tables", None)):
        return None
    tables, packer = method(*copied(arguments)), ArrayPacker()
    try:
        is_large = (packer.bits(tables) or 0) > 8 * PIECE_BYTES or len(packer.pack(tables)) > PIECE_BYTES
    except UNSENDABLE:
        return tables  # which is refused with the reason
    return TOO_LARGE_TO_JUDGE if is_large else tables


def _start_test(robot: Any, seed: str) -> bool:
    """Tells whether the robot has tables that it cannot be made to hold still."""
    if hasattr(robot, "on_load"):  # its draws must not depend on whether it trained or was loaded
        _own_rng(robot).seed(f"{seed}/{robot.id}")
    return hasattr(robot, "on_tables") and not hasattr(robot, "on_freeze")


REQUESTS: dict[str, Callable[..., Any]] = {
    SAVE: _save,
    GIVE_PIECE: _give_piece,
    TAKE_PIECE: _take_piece,
    START_TEST: _start_test,
    "tables": _judged,
}
