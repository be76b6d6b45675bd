"""What the final test showed."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from hubbub.broker.record.picture import Table
from hubbub.scenarios.asrl.lexicon import spelled_signal
from hubbub.scenarios.asrl.measures import as_exchange
from hubbub.scenarios.asrl.tasks import Task
from hubbub.scenarios.exchanges import influence, information_bits, topographic_similarity
from hubbub.scenarios.school.settings import SchoolSettings


class Attempt(NamedTuple):
    task: Task
    said: Any
    areas: dict[int, int]  # that each robot read off the floor
    seen: dict[int, tuple[str, ...]]
    is_right: bool


def measures(attempts: Sequence[Attempt], taught: Container[int], settings: SchoolSettings) -> dict[str, Any]:
    """`taught` has the orders that were given before the test."""
    language = settings.language
    found = {"accuracy": _share_right(attempts)}
    if language.compositional:
        found["unseen_accuracy"] = _share_right([each for each in attempts if each.task.order not in taught])
    if settings.robots == 1:
        return found
    talk = [
        as_exchange(
            task, said, {(robot, areas[robot]): did for robot, did in seen.items() if robot}, language
        )
        for task, said, areas, seen, _ in attempts
    ]
    found["information_bits"] = information_bits(talk) if talk else None
    found["influence"] = influence(talk) if talk else None
    if language.compositional:
        found["topographic_similarity"] = topographic_similarity(talk)
    return found


def _share_right(attempts: Sequence[Attempt]) -> float | None:
    return fmean(each.is_right for each in attempts) if attempts else None


def lexicon(attempts: Sequence[Attempt], settings: SchoolSettings) -> Table:
    """For each order of one word, in each area, what was most often said and done."""
    by_task, has_followers = defaultdict(list), settings.robots > 1
    for attempt in attempts:
        if len(attempt.task.inputs) == 1:
            by_task[attempt.task.order, attempt.task.context].append(attempt)
    shown = {
        "order": True,
        "area": settings.areas > 1,
        "signal": has_followers,
        "leader does" if has_followers else "robot does": True,
        "followers do": has_followers,
        "right": True,
    }
    rows = []
    for (order, area), tries in sorted(by_task.items()):
        signal = _commonest([spelled_signal(each.said, settings.language) for each in tries])
        leader, *followers = (
            _commonest([" ".join(each.seen[robot]) for each in tries]) for robot in tries[0].seen
        )
        right = f"{sum(each.is_right for each in tries)} of {len(tries)}"
        cells = (
            settings.vocabulary.name_of(order),
            area,
            signal,
            leader,
            " or ".join(dict.fromkeys(followers)),
            right,
        )
        rows.append([cell for cell, wanted in zip(cells, shown.values()) if wanted])
    return Table("Lexicon", [column for column, wanted in shown.items() if wanted], rows)


def _commonest(texts: list[str]) -> str:
    return Counter(texts).most_common(1)[0][0]
