"""The remarks of a study's runs, counted in bounded memory and put in a few lines."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from hubbub.printing import counted

_FIGURE = re.compile(r"\d+([.,]\d+)*(e[-+]?\d+)?")
_MOST_KINDS = 1000
_MOST_WORDINGS = 3
_MOST_LINES = 8
_MOST_LABELS = 3


@dataclass
class _Count:
    runs: int = 0
    cells: set[str] = field(default_factory=set)

    def add(self, cell: str) -> None:
        self.runs += 1
        self.cells.add(cell)


class RemarkTally:
    """Remarks that differ only in their figures are of one kind, which gets one line if they are many."""

    def __init__(self) -> None:
        self.total = 0
        self._kinds: dict[str, _Count] = {}
        self._wordings: dict[str, dict[str, _Count]] = {}  # the first few of each kind
        self._remarks: Counter[str] = Counter()  # by kind; a run may have several of one

    def add(self, cell: str, remarks: Iterable[str]) -> None:
        """One run's remarks."""
        kinds = set()
        for remark in dict.fromkeys(remarks):
            self.total += 1
            kind = _FIGURE.sub("0", remark)
            if kind not in self._wordings and len(self._wordings) == _MOST_KINDS:
                continue
            kinds.add(kind)
            self._remarks[kind] += 1
            wordings = self._wordings.setdefault(kind, {})
            if remark in wordings or len(wordings) <= _MOST_WORDINGS:
                wordings.setdefault(remark, _Count()).add(cell)
        for kind in kinds:
            self._kinds.setdefault(kind, _Count()).add(cell)

    def lines(self, cells: list[str]) -> list[str]:
        """A heading, and then the commonest first. `cells` are the labels of those that have runs."""
        entries: list[tuple[_Count, str, int]] = []
        for kind, wordings in self._wordings.items():
            if len(wordings) > _MOST_WORDINGS:
                example = f"{next(iter(wordings))} (The figures vary.)"
                entries.append((self._kinds[kind], example, self._remarks[kind]))
            else:
                entries += [(count, remark, count.runs) for remark, count in wordings.items()]
        entries.sort(key=lambda entry: (-entry[0].runs, entry[1]))
        lines, left_out = [], self.total
        for count, remark, remarks in entries[:_MOST_LINES]:
            lines.append(f"  {counted(count.runs, 'run')}{_where(count.cells, cells)}: {remark}")
            left_out -= remarks
        if left_out:
            lines.append(f"  {left_out:,} more, which runs.csv has.")
        return ["The runs' remarks:", *lines] if lines else []


def _where(some: set[str], cells: list[str]) -> str:
    if len(some) == len(cells):
        return " (every cell)" if len(cells) > 1 else ""
    labels = [label for label in cells if label in some]
    if len(labels) > _MOST_LABELS:
        labels[_MOST_LABELS - 1 :] = [f"{len(labels) - _MOST_LABELS + 1:,} more cells"]
    return f" ({'; '.join(labels)})"
