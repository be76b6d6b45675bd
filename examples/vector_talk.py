"""A language of vectors, as a neural network has. With no tables, it is measured by what robots do.

hubbub run asrl robot=examples/vector_talk.py brief.blur=0.3 max_iterations=100
"""

from hubbub import Act, Robot, Turn


def is_vector(body: object, length: int) -> bool:
    """A damaged body may be any value at all."""
    return isinstance(body, tuple) and len(body) == length and all(type(each) is float for each in body)


class VectorTalker(Robot):
    """Says its order as a blurred one-hot vector, and does the action of the largest number that it hears."""

    def on_turn(self, turn: Turn) -> Act:
        concepts = range(self.brief["language"]["orders"][0])
        order = turn.senses[0] if turn.senses else -1  # a reading may be lost
        if order >= 0:
            word = self.rng.choice(concepts) if self.brief.get("babbles") else order
            blur = self.brief.get("blur", 0)
            return Act(order, [[self.rng.gauss(place == word, blur) for place in concepts]])
        words = [message.body for message in turn.heard if is_vector(message.body, len(concepts))]
        if not words or self.brief.get("deaf"):
            return Act(self.rng.choice(concepts))
        return Act(max(concepts, key=lambda place: words[-1][place]))
