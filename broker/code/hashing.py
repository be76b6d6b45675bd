"""The short SHA-256 by which code and inputs are told apart. Studies store it."""

from hashlib import sha256
from typing import Protocol


class _Hasher(Protocol):
    def hexdigest(self) -> str: ...


def short_hash(content: bytes | _Hasher) -> str:
    """Of these bytes, or of all that a SHA-256 has been fed."""
    return (sha256(content) if isinstance(content, bytes) else content).hexdigest()[:16]
