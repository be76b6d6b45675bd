"""A language of vectors, as a neural network has. With no tables, it is measured by what robots do.

hubbub run asrl robot=examples/vector_talk.py brief.blur=0.3 max_iterations=100
"""

from hubbub import Act, Robot, Turn


class VectorTalker(Robot):
    """Says its order as a blurred one-hot vector, and does the action of the largest number that it hears."""

    def on_turn(self, turn: Turn) -> Act:
        concepts, order = range(self.brief["language"]["orders"][0]), turn.senses[0]
        if order >= 0:
            word = self.rng.choice(concepts) if self.brief.get("babbles") else order
            blur = self.brief.get("blur", 0)
            return Act(order, [[self.rng.gauss(place == word, blur) for place in concepts]])
        if not turn.heard or self.brief.get("deaf"):
            return Act(self.rng.choice(concepts))
        return Act(max(concepts, key=turn.heard[-1].body.__getitem__))
