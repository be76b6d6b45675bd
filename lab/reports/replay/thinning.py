"""Keeps an even sample of a stream of unknown length, within a number of bytes."""

from collections.abc import Callable

from msgspec import Raw


class Thinner[T]:
    """Keeps the first item, every `stride`th after it, and the last. Only those are ever encoded."""

    def __init__(self, encode: Callable[[T], bytes], budget_bytes: int) -> None:
        self.encode, self.budget_bytes = encode, budget_bytes
        self.seen, self.stride, self.size_bytes = 0, 1, 0
        self._kept: list[bytes] = []
        self._latest: T

    def add(self, item: T) -> None:
        self._latest = item
        self.seen += 1
        if (self.seen - 1) % self.stride == 0:
            self._kept.append(encoded := self.encode(item))
            self.size_bytes += len(encoded)
            self.shrink(self.budget_bytes)

    def shrink(self, budget_bytes: int) -> None:
        while self.size_bytes > budget_bytes and len(self._kept) > 1:
            self._kept, self.stride = self._kept[::2], self.stride * 2
            self.size_bytes = sum(map(len, self._kept))

    def kept(self) -> list[Raw]:
        last = [self.encode(self._latest)] if self.seen and (self.seen - 1) % self.stride else []
        return list(map(Raw, self._kept + last))
