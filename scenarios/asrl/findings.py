"""What a run of `asrl` counts on its way, and what it reports at its end."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Any

from hubbub.broker.world import Findings
from hubbub.scenarios import exchanges
from hubbub.scenarios.asrl import measures
from hubbub.scenarios.asrl.conduct import Conduct
from hubbub.scenarios.asrl.dialect import Dialect
from hubbub.scenarios.asrl.lexicon import faults, lexicon
from hubbub.scenarios.asrl.settings import AsrlSettings
from hubbub.scenarios.asrl.tasks import TaskSource

MOST_SPOILED = 200  # tries of one task, after which a test is given up
_SHORTEST_STRETCH = 20
_STRETCH_GROWTH = 0.05


@dataclass(slots=True)
class Record:
    learning: int = 0  # iterations spent trying to converge, blank ones included
    tasks: int = 0
    learning_tasks: int = 0
    successes: int = 0
    learning_successes: int = 0
    spoiled: int = 0
    converged: bool = False
    enrolled: int = 0
    changed_at: int | None = None  # what `learning` was when meanings changed
    first_dialect: Dialect | None = None
    unread: Sequence[str] = ()  # remarks on users' robots whose tables cannot be read
    before_stretch: tuple[int, int] = (0, 0)  # tasks and successes before this stretch of the curve
    stretch_end: int = _SHORTEST_STRETCH

    def count(self, success: bool, spoiled: bool) -> bool:
        """Count a task, and tell whether it ends a stretch."""
        self.tasks += 1
        self.successes += success
        self.spoiled += spoiled
        return self.tasks == self.stretch_end

    def count_learning(self, success: bool) -> None:
        self.learning += 1
        self.learning_tasks += 1
        self.learning_successes += success

    def close_stretch(self) -> float:
        """The stretch's success rate. Stretches lengthen, so that a long run's curve has few points."""
        (tasks, successes), self.before_stretch = self.before_stretch, (self.tasks, self.successes)
        self.stretch_end += max(_SHORTEST_STRETCH, int(self.tasks * _STRETCH_GROWTH))
        return (self.successes - successes) / (self.tasks - tasks)


def findings(
    settings: AsrlSettings,
    tasks: TaskSource,
    record: Record,
    dialect: Dialect | Conduct | None,
    crashed: Set[int],
) -> Findings:
    metrics: dict[str, Any] = {"iterations": record.learning}
    if settings.new_meanings:
        changed_at = record.changed_at
        metrics["adapt_iterations"] = None if changed_at is None else record.learning - changed_at
    metrics["training_success_rate"] = _share(record.learning_successes, record.learning_tasks)
    # Only what follows convergence is a fair sample: the streak itself tends to fall between bursts of loss.
    if settings.until_s:
        successes = record.successes - record.learning_successes
        metrics["success_rate"] = _share(successes, record.tasks - record.learning_tasks)
    metrics["spoiled"] = _share(record.spoiled, record.tasks)
    measured = dict.fromkeys(_measure_names(settings))
    if dialect:
        found = _measures(settings, tasks, record, dialect)
        measured = {name: found.get(name) for name in measured}
    remarks = []
    if not record.converged:
        remarks.append(" ".join(_obstacles(settings, record)))
    if dead := ", ".join(str(robot) for robot in sorted(crashed) if robot < settings.team):
        remarks.append(f"A task needs the whole team, and these robots have crashed: {dead}.")
    remarks += record.unread
    if not dialect:
        why = (
            "test_rounds is 0" if settings.test_rounds == 0 else f"{MOST_SPOILED} tries running were spoiled"
        )
        remarks.append(f"Nor could the language be measured from what the robots do, as {why}.")
        return Findings(metrics | measured, not record.converged, remarks=remarks)
    if record.unread:
        remarks.append("The language was measured from what the robots said and did in a test.")
    # With a dead robot, the faults would be those of its missing tables.
    if not dead and (wrong := " ".join(faults(dialect, tasks.trained))):
        remarks.append(wrong)
    elif measured["accuracy"] == 1 and not record.converged:
        remarks.append("Frozen, they get every task right, but noise or exploring kept breaking the streak.")
    tables = [lexicon(dialect, tasks.trained)]
    return Findings(metrics | measured, not record.converged, tables, remarks)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _measure_names(settings: AsrlSettings) -> list[str]:
    talks = settings.team > 1
    applies = {
        "accuracy": True,
        "unseen_accuracy": settings.held_out,
        **dict.fromkeys(("information_bits", "influence", "signals_used", "homonyms", "synonyms"), talks),
        "topographic_similarity": talks and len(settings.language.orders) > 1,
        "continuity": talks and settings.until_s,
        "cross_play": talks and settings.compared,
    }
    return [name for name, does in applies.items() if does]


def _measures(
    settings: AsrlSettings, tasks: TaskSource, record: Record, dialect: Dialect | Conduct
) -> dict[str, Any]:
    """Those that can be had."""
    accuracy = dialect.accuracy if isinstance(dialect, Conduct) else partial(measures.accuracy, dialect)
    found: dict[str, Any] = {"accuracy": accuracy(tasks.trained)}
    if tasks.unseen:
        found["unseen_accuracy"] = accuracy(tasks.unseen)
    if settings.team == 1:
        return found
    if isinstance(dialect, Conduct):
        talk = dialect.exchanges(tasks.trained)
    else:
        talk, found["synonyms"] = measures.exchanges(dialect, tasks.trained), measures.synonyms(dialect)
        if record.first_dialect:
            found["continuity"] = measures.cross_play(record.first_dialect, dialect)
        if settings.compared:
            found["cross_play"] = measures.cross_play(dialect, settings.compared)
    found |= {"information_bits": exchanges.information_bits(talk), "influence": exchanges.influence(talk)}
    if len(settings.language.orders) > 1:
        found["topographic_similarity"] = exchanges.topographic_similarity(talk)
    replays = dialect.replay(tasks.trained)
    if all(each.signal is None or settings.language.is_signal(each.signal) for each in replays):
        found |= {"signals_used": measures.signals_used(replays), "homonyms": len(measures.homonyms(replays))}
    return found


def _obstacles(settings: AsrlSettings, record: Record) -> Iterator[str]:
    goal = "converge" if record.changed_at is None else "adapt"
    yield f"The robots did not {goal} within max_iterations={settings.max_iterations:,}."
    if record.enrolled < settings.team:
        yield f"Only {record.enrolled:,} of {settings.team:,} robots were enrolled."
    if record.spoiled > record.tasks / 2:
        yield (
            f"In {record.spoiled / record.tasks:.0%} of iterations the signal or a reading was lost "
            "or changed on its way."
        )
