"""An array in a body is charged by its dtype."""

import numpy as np
import pytest
from chatter_runs import in_a_row, traced

import hubbub
from hubbub import Act, Robot, RunFailed
from hubbub.base.payload import ArrayPacker

HALVES = np.ones(16, np.float16)


@pytest.mark.parametrize(
    ("body", "bits"),
    [
        (HALVES, 256),
        (np.ones((2, 3)), 6 * 64),
        (np.ones(8, np.int8)[::2], 32),
        (np.ones(3, bool), 24),
        (np.float32(1), 32),
        (np.zeros(2, "u1,f2"), 48),
        (np.zeros(0), 0),
        ([1, HALVES, np.uint8(200)], 8 + 8 + 256 + 8),
        ({"w": HALVES, "none": None}, 8 + 16 + 256 + 40 + 8),
        (np.array([HALVES, 1], object), 8 + 256 + 8),
        (np.array(["a", 1], object), None),
        ([1.0] * 16, None),
        (np.float64(1), None),  # it is a Python float
    ],
)
def test_an_array_costs_its_dtype_and_the_rest_its_msgpack_size(body, bits):
    assert ArrayPacker().bits(body) == bits


def test_a_tensor_costs_its_dtype():
    torch = pytest.importorskip("torch")
    assert ArrayPacker().bits([torch.ones(16, dtype=torch.bfloat16, requires_grad=True)]) == 8 + 256


class Mixed(Robot):
    def on_turn(self, turn):
        if turn.time_s:
            return Act(np.ones(2), say=[repr([message.body for message in turn.heard])])
        if self.id == 0:
            return Act(say=["plain"])
        return Act(say=np.ones((2, 3), np.int8), tell=[(np.int64(0), 5), (0, HALVES[:2])])


@pytest.mark.parametrize("transport", ["inline", "process"])
def test_each_frame_gets_its_own_bodys_size_and_robots_get_tuples(transport):
    run = traced("chatter", positions=in_a_row(2), speed_mps=0, steps=2, robot=Mixed, transport=transport)
    assert [frame.bits for frame in run.frames[:5]] == [8 * len("plain") + 8, 24, 24, 8, 32]
    assert run.frames[5].body == "[(1, 1, 1), (1, 1, 1), 5, (1.0, 1.0)]"


@pytest.mark.parametrize(
    "act", [Act(say=np.int8(1)), Act(say={1: HALVES}), Act(tell=[HALVES]), Act(say=[HALVES], tell=3)]
)
def test_a_misplaced_array_gets_the_usual_explanation(act):
    class Muddled(Robot):
        def on_turn(self, turn):
            return act

    with pytest.raises(RunFailed, match=r"but (say|tell) is a list of"):
        hubbub.run("chatter", robot=Muddled, transport="inline")
