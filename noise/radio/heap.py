"""A queue of (time_ns, key, value), least first, as a binary heap in a table of integers.

`heap[0]` counts the entries. Entry n, from 1, starts at `heap[3 * n]`. Below it are entries 2n and 2n + 1.
"""

import numpy as np

from hubbub.base.time import NEVER_NS
from hubbub.noise.radio.tables import Numbers, Runner, Table

NEXT_NS = 3  # where the first entry's time is: NEVER_NS if there is none
_NUMBER_BITS = 43


def new_heap(runner: Runner, entries: int) -> Table:
    heap = Table(runner, np.int64, heap_length(entries))
    heap.array[NEXT_NS] = NEVER_NS
    return heap


def heap_length(entries: int) -> int:
    return 3 * (entries + 1)


def frame_key(sender: int, number: int) -> int:
    """Orders frames by sender, and then by number."""
    return sender << _NUMBER_BITS | number & (1 << _NUMBER_BITS) - 1


def push(heap: Numbers, time_ns: int, key: int, value: int) -> None:
    heap[0] += 1
    at = 3 * heap[0]
    while at > 3:
        above = at // 6 * 3
        if heap[above] < time_ns or (heap[above] == time_ns and heap[above + 1] <= key):
            break
        heap[at], heap[at + 1], heap[at + 2] = heap[above], heap[above + 1], heap[above + 2]
        at = above
    heap[at], heap[at + 1], heap[at + 2] = time_ns, key, value


def pop(heap: Numbers) -> tuple[int, int, int]:
    first, last = (heap[3], heap[4], heap[5]), 3 * heap[0]
    heap[0] -= 1
    if last == 3:
        heap[NEXT_NS] = NEVER_NS
        return first
    time_ns, key, at, below = heap[last], heap[last + 1], 3, 6
    while below < last:
        other = below + 3
        if other < last and (
            heap[other] < heap[below] or (heap[other] == heap[below] and heap[other + 1] < heap[below + 1])
        ):
            below = other
        if time_ns < heap[below] or (time_ns == heap[below] and key <= heap[below + 1]):
            break
        heap[at], heap[at + 1], heap[at + 2] = heap[below], heap[below + 1], heap[below + 2]
        at, below = below, 2 * below
    heap[at], heap[at + 1], heap[at + 2] = time_ns, key, heap[last + 2]
    return first
