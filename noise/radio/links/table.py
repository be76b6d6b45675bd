"""Measured links: what each link is like, from each time on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.base.bad_input import BadInput
from hubbub.base.rows import joined_ranges
from hubbub.noise.radio.links.table_file import ANY, MAX_ROWS, read_rows

Rows = Any  # an array of `table_file.ROW`


@dataclass(frozen=True, eq=False)
class LinkTable:
    """Sorted by time, then `src`, then `dst`. Every link has a row at time 0, and at most one at any time."""

    time_ns: NDArray[np.int64]
    src: NDArray[np.int64]
    dst: NDArray[np.int64]
    pdr: NDArray[np.float64]
    rssi_dbm: NDArray[np.float64]  # NaN if not given


def read_link_table(path: str | Path, channel: int | None, robots: int) -> LinkTable:
    """One channel of a CSV or K7 file, gzipped or not."""
    path = Path(path)
    rows = read_rows(path)
    _check_robots(path, rows, robots)
    rows = _on_channel(path, rows, channel)
    # Naming a robot says more than naming the channel.
    vagueness = 2 * (rows["src"] == ANY) + 2 * (rows["dst"] == ANY) + (rows["channel"] == ANY)
    rows, vagueness = _expanded(path, rows, vagueness, robots)
    rows = _from_time_0(_most_specific(path, rows, vagueness))
    rows = rows[np.argsort(rows["time_ns"], kind="stable")]
    return LinkTable(*(rows[column].copy() for column in ("time_ns", "src", "dst", "pdr", "rssi_dbm")))


def _check_robots(path: Path, rows: Rows, robots: int) -> None:
    highest = np.maximum(rows["src"], rows["dst"])
    if highest.max() >= robots:
        row = (highest >= robots).argmax()
        raise BadInput(
            f"{path}, line {rows['line'][row]}: there is no robot {highest[row]}, as the ids run from 0 to "
            f"{robots - 1}. The file needs robots={highest.max() + 1}."
        )


def _on_channel(path: Path, rows: Rows, channel: int | None) -> Rows:
    named = rows[rows["channel"] != ANY]
    channels = np.unique(named["channel"]).tolist()
    listed = ", ".join(map(str, channels[:20])) + (", ..." if len(channels) > 20 else "")
    if channel is None:
        if len(channels) > 1:
            line = named["line"][named["channel"] != named["channel"][0]][0]
            raise BadInput(
                f"{path}, line {line}: a second channel starts. Set radio.channel to one of {listed}."
            )
        return rows
    rows = rows[np.isin(rows["channel"], (channel, ANY))]
    if not len(rows):
        raise BadInput(f"{path} has no row for channel {channel}. Set radio.channel to one of {listed}.")
    return rows


def _expanded(path: Path, rows: Rows, vagueness: Any, robots: int) -> tuple[Rows, Any]:
    """With a row for each robot that an empty `src` or `dst` stands for, and none from a robot to itself."""
    copies = np.where(rows["src"] == ANY, robots, 1) * np.where(rows["dst"] == ANY, robots, 1)
    ends = copies.cumsum()
    if ends[-1] > MAX_ROWS:
        line = rows["line"][ends > MAX_ROWS][0]
        raise BadInput(
            f"{path}, line {line}: with {robots:,} robots for each empty src or dst, "
            f"the table passes the limit of {MAX_ROWS:,} rows."
        )
    copy = joined_ranges(np.zeros_like(copies), copies)  # each row's copies count from 0
    rows, vagueness = rows.repeat(copies), vagueness.repeat(copies)
    any_src, any_dst = rows["src"] == ANY, rows["dst"] == ANY
    rows["src"][any_src] = np.where(any_dst, copy // robots, copy)[any_src]
    rows["dst"][any_dst] = copy[any_dst] % robots
    is_link = rows["src"] != rows["dst"]
    return rows[is_link], vagueness[is_link]


def _most_specific(path: Path, rows: Rows, vagueness: Any) -> Rows:
    """One row for each link and time, sorted so. Rows that are equally specific must agree."""
    order = np.lexsort((vagueness, rows["time_ns"], rows["dst"], rows["src"]))
    rows, vagueness = rows[order], vagueness[order]
    is_first = _starts_a_run(rows, "src", "dst", "time_ns")
    first = np.flatnonzero(is_first)[is_first.cumsum() - 1]
    pdr, rssi_dbm = rows["pdr"], np.nan_to_num(rows["rssi_dbm"], nan=np.inf)
    differs = (pdr != pdr[first]) | (rssi_dbm != rssi_dbm[first])
    clashes = differs & (vagueness == vagueness[first])
    if clashes.any():
        row = clashes.argmax()
        raise BadInput(
            f"{path}, line {rows['line'][row]}: the link from {rows['src'][row]} to {rows['dst'][row]} has "
            f"other values for the same time in line {rows['line'][first[row]]}. Keep one."
        )
    return rows[is_first]


def _from_time_0(rows: Rows) -> Rows:
    """Each link's first row moves to time 0. Of its rows up to that time, the last holds."""
    rows["time_ns"][_starts_a_run(rows, "src", "dst") | (rows["time_ns"] < 0)] = 0
    is_last = np.roll(_starts_a_run(rows, "src", "dst", "time_ns"), -1)
    return rows[is_last]


def _starts_a_run(rows: Rows, *columns: str) -> Any:
    """Whether each row differs in any of these columns from the row before."""
    differs = np.ones(len(rows), bool)
    differs[1:] = np.any([rows[column][1:] != rows[column][:-1] for column in columns], axis=0)
    return differs
