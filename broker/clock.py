"""SimPy's clock, kept to whole nanoseconds."""

from heapq import heappush
from typing import Any

import simpy
from simpy.events import NORMAL, EventPriority

MAX_TIME_NS = 9 * 10**18  # leaves room in 64 bits for a frame's delays
FOR_EVER_NS = 2.0 * MAX_TIME_NS  # stands for any longer delay, as infinity cannot be rounded


class Clock(simpy.Environment):
    def schedule(self, event: simpy.Event, priority: EventPriority = NORMAL, delay: Any = 0) -> None:
        """A delay may be a float, or one of numpy's numbers."""
        if type(delay) is not int:
            delay = int(delay) if hasattr(delay, "__index__") else round(min(float(delay), FOR_EVER_NS))
        if (time_ns := self._now + delay) > MAX_TIME_NS:
            # It is a fault only if the run gets there: a process may sleep for ever while others go on.
            time_ns = MAX_TIME_NS
            event.callbacks.insert(0, _refuse)
        heappush(self._queue, (time_ns, priority, next(self._eid), event))  # as SimPy does, less a call

    def succeed(self, event: simpy.Event, value: Any) -> None:
        """`event.succeed(value)` for an event that is known to be pending, less a call."""
        event._ok, event._value = True, value
        heappush(self._queue, (self._now, NORMAL, next(self._eid), event))

    def skip_to(self, time_ns: int) -> None:
        """Go on to a time before the next event, unless it has passed."""
        self._now: Any = max(self._now, time_ns)


def _refuse(_event: simpy.Event) -> None:
    raise OverflowError(f"the world waits beyond {MAX_TIME_NS // 10**9:,} s, which is the limit of the clock")
