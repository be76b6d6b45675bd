"""What a team was seen to say and do in a test, for robots whose tables cannot be read."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from hubbub.agents.asrl.language import NONE, Language, Senses, phrases
from hubbub.base.payload import pack
from hubbub.scenarios.asrl.dialect import Replay
from hubbub.scenarios.asrl.measures import as_exchange
from hubbub.scenarios.asrl.tasks import Task
from hubbub.scenarios.asrl.team import Cast
from hubbub.scenarios.exchanges import Exchange


class Conduct:
    def __init__(self, language: Language, team: int, leaders: int) -> None:
        self.language, self.team, self.leaders = language, team, leaders
        self._actions = range(phrases(language.actions))
        self._tries: defaultdict[tuple[int, Task], list[Replay]] = defaultdict(list)  # by leader and task
        # Robot 0's, by whether what its followers saw was drawn at random.
        self._exchanges: dict[bool, list[tuple[Task, Exchange]]] = {False: [], True: []}

    def note(
        self,
        cast: Cast,
        task: Task,
        said: Any,
        senses: dict[int, Senses],
        steps: list[dict[int, Any]],
        decoys: bool,
    ) -> None:
        """`senses` are those of the first step, and `steps` has what each robot did in each."""
        leader, *followers = (tuple(self._action(done[robot]) for done in steps) for robot in cast.members)
        replay = Replay(task, senses[cast.leader][-1], said, leader, tuple(followers))
        if not decoys:
            self._tries[cast.leader, task].append(replay)
        if cast.leader == 0:
            responses: dict[Hashable, Any] = {
                (robot, senses[robot]): did for robot, did in zip(cast.followers, followers)
            }
            exchange = as_exchange(task, said, responses, self.language, replay.seen)
            self._exchanges[decoys].append((task, exchange))

    def _action(self, do: Any) -> int:
        return int(do) if isinstance(do, int | float) and do in self._actions else NONE

    def accuracy(self, tasks: Sequence[Task]) -> float:
        tries = [
            each for leader in range(self.leaders) for task in tasks for each in self._tries[leader, task]
        ]
        return sum(each.right for each in tries) / len(tries)

    def exchanges(self, tasks: Sequence[Task]) -> list[Exchange]:
        wanted = set(tasks)
        return [
            exchange for task, exchange in self._exchanges[True] or self._exchanges[False] if task in wanted
        ]

    def replay(self, tasks: Sequence[Task], leader: int = 0) -> list[Replay]:
        """The commonest way in which each task was done."""
        return [_commonest(self._tries[leader, task]) for task in tasks]


def _commonest(tries: list[Replay]) -> Replay:
    deeds = Counter((each.leader, each.followers) for each in tries)
    signals = Counter(pack(each.signal) for each in tries)
    return max(tries, key=lambda each: (deeds[each.leader, each.followers], signals[pack(each.signal)]))
