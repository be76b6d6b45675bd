"""What a run gives back and, if it failed, why."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from hubbub.base.bad_input import Failure
from hubbub.broker.jobs import RobotFault
from hubbub.broker.record.curves import Points
from hubbub.broker.record.picture import Table
from hubbub.noise.radio.limits import Overload
from hubbub.printing import Part, as_html, as_text

SUMMARY_VERSION = 2


@dataclass
class Result:
    scenario: str
    seed: int
    settings: dict[str, Any] = field(repr=False)
    outcome: Literal["finished", "timed_out", "failed", "interrupted"]
    metrics: dict[str, Any]
    digest: str
    turns: int
    sim_s: float
    wall: dict[str, float] = field(repr=False)
    radio: dict[str, Any] = field(repr=False)
    tables: Sequence[Table] = field(repr=False)
    remarks: Sequence[str] = field(repr=False)
    command: str = field(repr=False)
    error: str | None = field(repr=False)
    learned: Any = field(repr=False)
    curves: dict[str, Points] = field(default_factory=dict, repr=False)

    def fail(self, why: str) -> None:
        """Add a reason for which the run counts as failed."""
        if why not in (self.error or ""):
            self.outcome, self.error = "failed", f"{self.error}\n{why}" if self.error else why

    def summary(self) -> dict[str, Any]:
        """What `--json` prints and summary.json holds."""
        fields = {key: value for key, value in vars(self).items() if key not in ("learned", "curves")}
        fields["tables"] = list(map(msgspec.structs.asdict, self.tables))
        return {"version": SUMMARY_VERSION} | fields

    def overview(self) -> list[tuple[str, str]]:
        """The figures that a person wants first, each with its label."""
        radio, wall = self.radio, self.wall
        fates = ", ".join(f"{count:,} {fate}" for fate, count in radio["fates"].items() if count)
        loss, latency_s = radio["loss"], radio["latency_s"]
        units = {"bits": "bits", "energy_j": "J"}  # a summary of version 1 has neither
        costs = "".join(f", {_figure(radio[key])} {unit}" for key, unit in units.items() if radio.get(key))
        pace = []
        if "pace" in wall:
            pace.append(("pace", f"{wall['pace']:g}×, at most {wall['behind_s']:.3f} s behind"))
        return [
            ("scenario", self.scenario),
            ("seed", str(self.seed)),
            ("outcome", self.outcome),
            *((name, _figure(value)) for name, value in self.metrics.items()),
            ("turns", f"{self.turns:,} in {_figure(self.sim_s)} simulated s"),
            ("wall time", f"{wall['start_s']:.2f} s to start, {wall['run_s']:.2f} s to run"),
            *pace,
            ("sent", f"{radio['sent']:,} messages in {radio['frames']:,} frames{costs}"),
            ("fates", fates or "none"),
            ("loss", f"{loss['measured']:.1%} measured, {loss['configured']:.1%} configured"),
            ("channel use", f"{radio['channel_use']:.1%}"),
            ("latency", f"{latency_s['mean']:.4g} s mean, {latency_s['max']:.4g} s at most"),
            ("digest", self.digest),
        ]

    def __str__(self) -> str:
        return as_text(self._parts())

    def _repr_html_(self) -> str:
        return as_html(self._parts())

    def _parts(self) -> list[Part]:
        parts: list[Part] = [Table("", (), self.overview())]
        for table in self.tables:
            parts.append(Table(table.title, table.columns, [list(map(_figure, row)) for row in table.rows]))
        return [*parts, *self.remarks]


class RunFailed(Failure, RuntimeError):
    """A robot, a stage or the world broke. `result` has the run up to there."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return f"{self.result.error}\nTo repeat it: {self.result.command}"


def explain(failure: BaseException, now_s: float) -> str:
    # SimPy raises a copy of what a world raised, with the original as its cause.
    if type(failure.__cause__) is type(failure):
        failure = failure.__cause__ or failure
    return f"at {now_s:.9g} s of simulated time, {_cause(failure)}".rstrip()


def _cause(failure: BaseException) -> str:
    match failure:
        case RobotFault():
            return f"robot {failure.robot} {failure.what}.\n{failure.details}"
        case Overload():
            return str(failure)
        case KeyboardInterrupt():
            return "the run was interrupted."
        case OSError(strerror=str(), filename=str()):
            return f"{failure.filename}: {failure.strerror}."
        case OSError(strerror=str()):
            return f"the system refused: {failure}."
    details = "".join(traceback.format_exception(failure))
    return f"{type(failure).__name__}: {str(failure).strip()}\n{details}"


def _figure(value: Any) -> str:
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:,.1f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
