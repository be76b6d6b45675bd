"""A person as the trainer: at the keyboard, or as a run has recorded one."""

from collections.abc import Callable, Mapping, Sequence

from hubbub.base.bad_input import BadInput
from hubbub.scenarios.school.vocabulary import Vocabulary

_VERDICTS = {"good": True, "g": True, "y": True, "yes": True, "+": True}
_VERDICTS |= {"bad": False, "b": False, "n": False, "no": False, "-": False}
_STOPS = "q", "quit"


def read_line(line: str, vocabulary: Vocabulary) -> tuple[int, bool]:
    """The order and the verdict of one iteration."""
    phrase, _, verdict = line.rpartition(":")
    if (is_good := _VERDICTS.get(verdict.strip().lower())) is None:
        raise BadInput(f'{line!r:.60} must end in ": good" or ": bad".')
    return vocabulary.order_of(phrase), is_good


class Transcript:
    def __init__(self, lines: Sequence[tuple[int, bool]]) -> None:
        self._lines, self._is_good = iter(lines), False

    def order(self, drawn: int, area: int | None) -> int | None:
        """The next one, or None to stop. `drawn` is the lesson's own."""
        order, self._is_good = next(self._lines, (None, False))
        return order

    def verdict(self, seen: Mapping[int, str], is_right: bool) -> bool:
        """`is_right` is the critic's opinion."""
        return self._is_good

    def remark(self, text: str) -> None:
        pass


class Keyboard(Transcript):
    """Asks for both, and has `amend` store them as a transcript. The end of the input stops it."""

    def __init__(self, vocabulary: Vocabulary, amend: Callable[..., object]) -> None:
        self._vocabulary, self._amend = vocabulary, amend
        self._typed: list[str] = []
        self._phrase = ""
        amend(trainer=self._typed)
        words = "; ".join(map(", ".join, vocabulary.slots))
        print(f"You are the trainer. The words are {words}. Enter takes what is in brackets, and q stops.")

    def order(self, drawn: int, area: int | None) -> int | None:
        where = "" if area is None else f", in area {area}"
        while True:
            typed = _ask(f"\n{len(self._typed) + 1}. Order{where} [{self._vocabulary.name_of(drawn)}]: ")
            if typed is None or typed in _STOPS:
                return None
            try:
                order = self._vocabulary.order_of(typed) if typed else drawn
            except BadInput as error:
                print(error)
            else:
                self._phrase = self._vocabulary.name_of(order)
                return order

    def verdict(self, seen: Mapping[int, str], is_right: bool) -> bool:
        print("; ".join(f"robot {robot}: {what}" for robot, what in seen.items()))
        while (typed := _ask(f"Good or bad [{_spelled(is_right)}]: ")) and typed not in _VERDICTS:
            print("Type g for good or b for bad. You can stop at the next order.")
        is_good = _VERDICTS[typed] if typed else is_right
        self._typed.append(f"{self._phrase}: {_spelled(is_good)}")
        self._amend(trainer=self._typed)
        return is_good

    def remark(self, text: str) -> None:
        print(text)


def _spelled(is_good: bool) -> str:
    return "good" if is_good else "bad"


def _ask(prompt: str) -> str | None:
    print(prompt, end="", flush=True)  # `input` would write it past a redirected output
    try:
        return input().strip().lower()
    except EOFError:
        return None
