"""The tasks: what the leader is told, where, and what everyone must then do."""

from functools import lru_cache
from itertools import product
from random import Random

from msgspec import Struct

from hubbub.agents.asrl.language import NONE, Language, phrase_of, phrases, words_of

# A concept, and the actions that it now asks of the leader and of the followers.
NewMeaning = tuple[int, int, int]


class Task(Struct, frozen=True, gc=False):
    order: int
    context: int
    concept: int
    leader: tuple[int, ...]  # the right action at each step
    followers: tuple[int, ...]
    inputs: tuple[int, ...]  # what doing it gives practice in: itself, or each of its words


@lru_cache(maxsize=4)
def all_tasks(language: Language, new_meanings: tuple[NewMeaning, ...] = ()) -> list[Task]:
    """Every order in every context. At first a concept asks everyone for the action of its own number."""
    # A word has a meaning for each joint value of the sensors that matter, which are the first ones.
    meanings = [actions // orders for actions, orders in zip(language.actions, language.orders)]
    changed = {concept: actions for concept, *actions in new_meanings}
    numbers: dict[object, int] = {}
    tasks = []
    for order, context in product(range(phrases(language.orders)), range(language.contexts)):
        words = words_of(order, language.orders)
        meant = [
            NONE if word == NONE else word * each + context % each for word, each in zip(words, meanings)
        ]
        concept = phrase_of(meant, language.actions)
        leader, followers = (_sequence(first, language) for first in changed.get(concept, (concept, concept)))
        parts = [part for part in enumerate(words) if part[1] != NONE] if language.compositional else [order]
        inputs = tuple(numbers.setdefault((part, context), len(numbers)) for part in parts)
        tasks.append(Task(order, context, concept, leader, followers, inputs))
    return tasks


def _sequence(first: int, language: Language) -> tuple[int, ...]:
    """Each step asks for the next value in every slot. Robots have no way to exploit that."""
    slots = language.actions
    words = words_of(first, slots)
    return tuple(
        phrase_of([NONE if word == NONE else (word + step) % size for word, size in zip(words, slots)], slots)
        for step in range(language.steps)
    )


class TaskSource:
    """Draws tasks uniformly. It holds some phrases out, but never a word on its own."""

    def __init__(self, language: Language, held_out: float, rng: Random) -> None:
        self.language, self.random = language, rng.random
        longer = [
            order
            for order in range(phrases(language.orders) if held_out else 0)
            if sum(word != NONE for word in words_of(order, language.orders)) > 1
        ]
        self.held_out = set(rng.sample(longer, round(held_out * len(longer))))
        self.redefine(())

    def redefine(self, new_meanings: tuple[NewMeaning, ...]) -> None:
        self.new_meanings = new_meanings
        tasks = all_tasks(self.language, new_meanings)
        self.trained = [task for task in tasks if task.order not in self.held_out]
        self.unseen = [task for task in tasks if task.order in self.held_out]
        self.inputs = len({each for task in self.trained for each in task.inputs})
        # Each slot of a phrase is filled or left blank on its own, so all may come out blank.
        blanks = self.language.contexts if len(self.language.orders) > 1 else 0
        self.urn: list[Task | None] = [*self.trained, *[None] * blanks]

    def draw(self) -> Task | None:
        """None is a wholly blank phrase, which asks nothing of anyone."""
        return self.urn[int(self.random() * len(self.urn))]
