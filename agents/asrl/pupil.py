"""The stock robot of `school`."""

from hubbub.agents.asrl.language import NONE, words_of
from hubbub.agents.asrl.robots import Speaker
from hubbub.agents.behaviours.moves import motor_command
from hubbub.agents.robot import Act, Turn


class Pupil(Speaker):
    """A `Speaker` whose context is the shade of the floor beneath it, and whose actions drive its wheels."""

    def on_turn(self, turn: Turn) -> Act:
        order, shade = turn.senses or (NONE, 0)
        area = min(max(round(shade), 0), self.language.contexts - 1)
        act = super().on_turn(Turn(turn.time_s, (order, 0, area, NONE), turn.heard, turn.reward))
        if act.do is None:
            return act
        chosen = zip(self.brief["words"], words_of(act.do, self.language.actions))
        return Act(motor_command(names[word] for names, word in chosen if word != NONE), act.say)
