"""The trainer's words, and the numbers by which robots know them."""

import re
from collections.abc import Iterable, Sequence

from hubbub.agents.asrl.language import NONE, Language, phrase_of, phrases, words_of
from hubbub.agents.behaviours.moves import KINDS, MOVES
from hubbub.base.bad_input import BadInput, nearest

EVERY_PHRASE = "all"
_KNOWN = [word for kind in KINDS for word in kind if word]


class Vocabulary:
    """With several areas, neighbouring moves share an order, and the area tells which is meant."""

    def __init__(self, words: Sequence[str], areas: int, signals: int | None) -> None:
        for word in words:
            if word not in _KNOWN:
                raise BadInput(f"words has {word!r:.40}, but each must be one of {', '.join(_KNOWN)}.")
        self.slots = [
            slot for kind in KINDS if (slot := [word for word in dict.fromkeys(words) if word in kind])
        ]
        if not (moves := sum(word in MOVES for word in set(words))) or moves % areas:
            raise BadInput(
                f"words has {moves} of the moves {', '.join(MOVES)}, but areas={areas} needs "
                + (f"a multiple of {areas}." if moves else f"{areas} or more.")
            )
        self._areas, actions = areas, tuple(map(len, self.slots))
        orders = (moves // areas, *actions[1:])
        said = tuple(signals or count for count in orders)
        sensors = (areas,) if areas > 1 else ()
        self.language = Language(orders, said, actions, sensors, compositional=len(orders) > 1)

    def order_of(self, phrase: str) -> int:
        """Its words may come in any order and letter case."""
        numbers = [NONE] * len(self.slots)
        for word in re.findall(r"[^\s,/_]+", phrase.lower()):
            slot = next((slot for slot, names in enumerate(self.slots) if word in names), None)
            if slot is None:
                known = [name for names in self.slots for name in names]
                raise BadInput(f"{word!r:.40} is none of {', '.join(known)}.{nearest(word, known)}")
            number = self.slots[slot].index(word) // (1 if slot else self._areas)
            if numbers[slot] not in (NONE, number):
                raise BadInput(f"{phrase!r:.60} has more than one of {', '.join(self.slots[slot])}.")
            numbers[slot] = number
        if (order := phrase_of(numbers, self.language.orders)) == NONE:
            raise BadInput("an order needs at least one word.")
        return order

    def orders_of(self, lesson: Iterable[str]) -> list[int]:
        everything = range(phrases(self.language.orders))
        orders = [
            order
            for phrase in lesson
            for order in (everything if phrase.strip().lower() == EVERY_PHRASE else [self.order_of(phrase)])
        ]
        if not orders:
            raise BadInput(f'a lesson needs at least one order, or "{EVERY_PHRASE}".')
        return list(dict.fromkeys(orders))

    def name_of(self, order: int) -> str:
        """Such as "left fast", or "spin/straight" for an order with a meaning in each of two areas."""
        moves, areas = self.slots[0], self._areas
        slots = [
            ["/".join(moves[first : first + areas]) for first in range(0, len(moves), areas)],
            *self.slots[1:],
        ]
        return " ".join(
            names[word] for names, word in zip(slots, words_of(order, self.language.orders)) if word != NONE
        )

    def action_of(self, seen: Sequence[str], order: int) -> int:
        """What a robot was seen to do, in the slots that this order fills."""
        numbers = [
            next((number for number, name in enumerate(names) if name in seen and asked != NONE), NONE)
            for names, asked in zip(self.slots, words_of(order, self.language.orders))
        ]
        return phrase_of(numbers, self.language.actions)
