"""Values as they travel: msgpack's plain types, with arrays as tuples."""

from typing import Any

import msgpack


def plain_value(value: Any) -> Any:
    """For a value that msgpack does not know."""
    if hasattr(value, "tolist"):  # numpy's arrays and scalars, without importing numpy
        return value.tolist()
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
    return msgpack.unpackb(packed, use_list=False, strict_map_key=False, max_ext_len=0)


# What `pack` and `unpack` raise. msgpack's own exceptions all derive from ValueError.
UNSENDABLE = (TypeError, ValueError, OverflowError)


def copied(value: Any) -> Any:
    """The value as a receiver would get it."""
    return unpack(pack(value))
