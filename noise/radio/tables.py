"""Tables, and the loops over them: plain Python for a small swarm, compiled for a large or busy one.

A loop is written once, as `frames[slot].sender`. Compiled, it gets numpy's arrays. Plain, it gets ctypes'
views of the same memory, which Python reads ten times as fast as numpy's records. Both give one result, if
the loop keeps to 64-bit integers, and to functions that Python and numba both take from the C library.
"""

import ctypes
import sys
from functools import cache
from typing import Annotated, Any
from weakref import WeakSet

import numpy as np

from hubbub.base.compiling import Loop, compiled_for

Flag = Annotated[bool, "?"]
Byte = Annotated[int, "u1"]
Int32 = Annotated[int, "i4"]
Int64 = Annotated[int, "i8"]
Key = Annotated[int, "u8"]  # of a `Chance`
Real = Annotated[float, "f8"]
Numbers = Any  # a table of plain numbers, as a loop gets it

_MOST_PLAIN_ROBOTS = 30
_MOST_PLAIN_ROWS = 4096
_LOADING_NUMBA_US = 400_000


@cache
def dtype_of(row: type) -> np.dtype[Any]:
    """Of a number, or of a class whose annotations are a row's fields."""
    if issubclass(row, np.generic):
        return np.dtype(row)
    return np.dtype([(name, kind.__metadata__[0]) for name, kind in row.__annotations__.items()], align=True)


@cache
def _ctype_of(row: type) -> Any:
    """Laid out as C does, like `dtype_of`."""
    fields = [(name, np.ctypeslib.as_ctypes_type(dtype_of(row)[name])) for name in row.__annotations__]
    return type(row.__name__, (ctypes.Structure,), {"_fields_": fields})


class Table:
    """`array` is for numpy, `rows` for loops, and `numbers` for Python. All are replaced when it grows."""

    def __init__(self, runner: Runner, row: type, length: int | tuple[int, int]) -> None:
        self._runner, self._row = runner, row
        self.replace(np.zeros(length, dtype_of(row)))
        runner.tables.add(self)

    def replace(self, array: Any) -> None:
        self.array: Any = array
        self.length = len(array)
        self.rows: Any = array
        self.numbers: memoryview = array.data  # of no use if rows have fields
        if self._runner.is_compiled:
            return
        if array.dtype.names is None:
            self.rows = self.numbers
        elif self.length <= _MOST_PLAIN_ROWS:
            self.rows = list((_ctype_of(self._row) * self.length).from_buffer(array))
        else:
            self._runner.compile()

    def grow(self, least: int) -> None:
        """To at least this many rows."""
        if least > self.length:
            grown = np.zeros(max(least, 2 * self.length), self.array.dtype)
            grown[: self.length] = self.array
            self.replace(grown)

    def first_row(self) -> Any:
        """For Python to read and write, in either mode."""
        return _ctype_of(self._row).from_buffer(self.array)


class Runner:
    """Runs loops whose first argument is `shared`. Take a table's `rows` anew for each call."""

    _lost_us = 0  # by this process, through not compiling
    _compiled: dict[Loop, Loop] = {}

    def __init__(self, robots: int) -> None:
        self.is_compiled = robots > _MOST_PLAIN_ROBOTS or Runner._lost_us >= _LOADING_NUMBA_US
        self.tables: WeakSet[Table] = WeakSet()
        self.shared: Any = None
        self._loss_a_frame_us = 20 + robots

    def run(self, loop: Loop, *arguments: Any) -> Any:
        """A loop's arguments must have the same types in every call."""
        if not self.is_compiled:
            return loop(self.shared, *arguments)
        if (fast := self._compiled.get(loop)) is None:
            # No loop allocates, so none needs to count references, which would cost more than its work.
            fast = self._compiled[loop] = compiled_for(loop, (self.shared, *arguments), _nrt=False)
        return fast(self.shared, *arguments)

    def note_work(self, frames: int) -> None:
        """Compile once plain loops have lost as much time as loading numba takes, or what is left of that."""
        Runner._lost_us += frames * self._loss_a_frame_us * (5 if "numba" in sys.modules else 1)
        if Runner._lost_us >= _LOADING_NUMBA_US:
            self.compile()

    def compile(self) -> None:
        Runner._lost_us, self.is_compiled = _LOADING_NUMBA_US, True
        for table in self.tables:
            table.rows = table.array
        self.bundle()

    def bundle(self) -> None:
        """Make `shared` from the tables' present rows."""
        raise NotImplementedError
