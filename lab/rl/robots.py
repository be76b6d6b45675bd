"""The robots that stand for agents: in an environment, and with a trained policy in a run."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from hubbub.agents import Act, Acts, ArrayRobot, Robot, Turn, Turns
from hubbub.base.bad_input import BadInput
from hubbub.rl.codec import Codec
from hubbub.rl.row_codec import RowCodec
from hubbub.settings.values import DEPLOYED_POLICY

Policy = Callable[..., Any]  # from an observation to an action; or a class of such objects


class Agent(Robot):
    """Holds an agent's place in the settings."""

    def on_turn(self, turn: Turn) -> Act:
        raise BadInput("an environment's agent acted here. To repeat that, give robot=env.as_robot(policy).")


class _Puppet(Robot):
    """Does what the environment's caller has chosen."""

    chosen: dict[int, Any]

    def on_turn(self, turn: Turn) -> Act:
        return Act(*self.chosen[self.id])


class _RowPuppet(ArrayRobot):
    chosen: dict[int, Any]
    codec: RowCodec

    def on_turns(self, turns: Turns) -> Acts:
        return self.codec.actions.rows(
            np.array([self.chosen[each] for each in self.ids[turns.rows].tolist()])
        )


class _Deployed(Robot):
    codec: Codec
    policies: list[Policy]  # of one, as a function in a class would become a method

    def __init__(self) -> None:
        self._policy = _own(*self.policies)

    def on_turn(self, turn: Turn) -> Act:
        action = self._policy(self.codec.observation(turn.senses, turn.heard))
        return Act(*self.codec.actions.plain(f"robot_{self.id}", action))


class _RowsDeployed(ArrayRobot):
    codec: RowCodec
    policies: list[Policy]

    def __init__(self) -> None:
        self._each = [_own(*self.policies) for _ in self.ids]

    def on_turns(self, turns: Turns) -> Acts:
        actions = self.codec.actions
        observations = self.codec.observations(len(turns.rows), turns.senses, turns.heard)
        chosen = [
            actions.checked(f"robot_{self.ids[row]}", self._each[row](observation))
            for row, observation in zip(turns.rows.tolist(), observations)
        ]
        return actions.rows(np.array(chosen))


def _own(policy: Policy) -> Policy:
    """So that no two robots share a recurrent policy's memory, and a fresh robot has none."""
    own: Policy = policy() if isinstance(policy, type) else deepcopy(policy)
    return own


def puppet(codec: Codec | RowCodec, chosen: dict[int, Any]) -> type[Robot]:
    return _subclass(_Puppet, _RowPuppet, codec, "Agent", chosen=chosen)


def deployed(codec: Codec | RowCodec, policy: Policy) -> type[Robot]:
    if not callable(policy):
        raise BadInput(
            f"the policy is {policy!r:.60}, but must be a function from an observation to an action."
        )
    # As a class of the user's script, it travels to other processes whole, and a study knows its weights.
    return _subclass(
        _Deployed, _RowsDeployed, codec, DEPLOYED_POLICY, policies=[policy], __module__="__main__"
    )


def _subclass(plain: type, rows: type, codec: Codec | RowCodec, name: str, **members: Any) -> type[Robot]:
    if isinstance(codec, RowCodec):
        return type(name, (rows,), members | {"codec": codec, "body_width": codec.body_width})
    return type(name, (plain,), members | {"codec": codec})
