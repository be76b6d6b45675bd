"""Values as they travel: msgpack's plain types, with arrays as tuples."""

from gc import get_referents
from typing import Any, NoReturn

import msgpack

# Well within Python's recursion limit, which whatever reads or prints a value comes up against.
MAX_DEPTH = 200
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"
_NO_EXTENSIONS = "msgpack's extension types, such as ExtType and Timestamp, are not allowed"


def plain_value(value: Any) -> Any:
    """For a value that msgpack does not know."""
    if hasattr(value, "tolist"):  # numpy's arrays and scalars, without importing numpy
        plain = value.tolist()
        return float(plain) if type(plain) is type(value) else plain  # a long double stays one
    if isinstance(value, int):
        raise OverflowError("an integer that needs more than 64 bits cannot be sent")
    raise TypeError(
        f"a {type(value).__name__} cannot be sent: use None, booleans, numbers, text, bytes, lists and dicts"
    )


def new_packer() -> Any:
    """A fast `pack` for one thread."""
    return msgpack.Packer(default=plain_value).pack


def pack(value: Any) -> bytes:
    packed: bytes = msgpack.packb(value, default=plain_value)
    return packed


def unpack(packed: bytes | bytearray) -> Any:
    # A Timestamp never reaches the hook, and an empty ExtType passes the limit on length.
    return msgpack.unpackb(packed, use_list=False, strict_map_key=False, max_ext_len=0, ext_hook=_refuse)


def _refuse(_code: int, _data: bytes) -> NoReturn:
    raise ValueError(_NO_EXTENSIONS)


# What `pack` and `unpack` raise. msgpack's own exceptions all derive from ValueError.
UNSENDABLE = (TypeError, ValueError, OverflowError)


def copied(value: Any) -> Any:
    """The value as a receiver would get it."""
    return unpack(pack(value))


def checked(value: Any) -> Any:
    """`copied`, for a value that comes from a user's code. It raises one of `UNSENDABLE`, with the cause."""
    try:
        plain = copied(value)
    except ValueError as error:
        if "max_ext_len" in str(error):
            raise ValueError(_NO_EXTENSIONS) from None
        if "recursion limit" in str(error) or isinstance(error, msgpack.StackError):
            raise ValueError(_TOO_DEEP) from None
        raise
    if is_too_deep(plain):
        raise ValueError(_TOO_DEEP)
    return plain


def is_too_deep(unpacked: Any) -> bool:
    """Whether anything lies inside more than `MAX_DEPTH` tuples and dicts."""
    level = [unpacked]
    for _ in range(MAX_DEPTH + 1):
        level = get_referents(*level)  # all that they hold, with no loop in Python
        if not level:
            return False
    return True


class ArrayPacker:
    """A fast `pack` for one thread, which notices arrays at no cost to values that hold none."""

    def __init__(self) -> None:
        self.met_array = False  # since the owner last cleared it
        self.pack = msgpack.Packer(default=self._note).pack
        self._pack_the_rest = msgpack.Packer(default=self._set_aside).pack
        self._arrays_bytes: list[int] = []

    def bits(self, body: Any) -> int | None:
        """An array costs what its dtype takes, and the rest its msgpack size. None if there is no array."""
        arrays_bytes = self._arrays_bytes = []
        rest_bytes = len(self._pack_the_rest(body)) - len(arrays_bytes)  # each left a nil, of one byte
        return 8 * (rest_bytes + sum(arrays_bytes)) if arrays_bytes else None

    def _note(self, value: Any) -> Any:
        self.met_array = True
        return plain_value(value)

    def _set_aside(self, value: Any) -> Any:
        dtype = getattr(value, "dtype", None)
        # numpy's objects and text of any length lie outside their array. torch's dtypes have no such flag.
        if dtype is None or getattr(dtype, "hasobject", False) or not hasattr(value, "nbytes"):
            return plain_value(value)
        self._arrays_bytes.append(int(value.nbytes))
        return None
