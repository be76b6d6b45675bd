import numpy as np
import pytest

import hubbub
from hubbub import Act, Findings, Robot, RunFailed, World


def run(scenario="chatter", **settings):
    return hubbub.run(scenario, **{"transport": "inline", "seed": 1} | settings)


def acting(make_act):
    return type("Acting", (Robot,), {"on_turn": lambda self, turn: make_act(self, turn)})


def test_one_seed_gives_one_digest_and_another_seed_another(tmp_path):
    assert run(robots=2).digest == run(robots=2, out=tmp_path).digest != run(robots=2, seed=2).digest


def test_with_no_seed_a_new_one_is_picked_that_repeats_the_run():
    first, second = run(steps=3, seed=None), run(steps=3, seed=None)
    assert first.seed != second.seed
    assert run(steps=3, seed=first.seed).digest == first.digest


def test_the_digest_covers_what_robots_do_and_what_arrives():
    digests = {run(steps=2, robot=acting(lambda *_, do=do: Act(do))).digest for do in (1, 2)}
    digests |= {run(steps=2, radio={"loss": loss}).digest for loss in (0, 0.5)}
    assert len(digests) == 4


def test_no_listener_can_change_what_another_hears():
    heard = []

    def scribble(robot, turn):
        for message in turn.heard:
            heard.append(dict(message.body[0]))
            message.body[0][1] = "changed"
        return Act(say=[[{1: [np.float32(2), np.arange(2)]}]])

    run(positions=[[0, 0]] * 3, speed_mps=0, steps=2, robot=acting(scribble))
    assert heard == [{1: (2.0, (0, 1))}] * 6


@pytest.mark.parametrize(
    ("act", "complaint"),
    [
        (None, "returned NoneType from on_turn"),
        (Act(say="hello"), "say is a list of bodies"),
        (Act(say=[{1, 2}]), "a set cannot be sent"),
        (Act(say=[2**70]), "64 bits"),
        (Act(do=bytes(2**20)), "the limit is 1,048,576"),
        (Act(tell=[5]), "tell is a list of (robot id, body)"),
        (Act(tell=[(99, "hello")]), "99, which is not another robot's id"),
    ],
)
def test_a_wrong_act_fails_the_run_and_names_the_robot_and_the_time(act, complaint):
    with pytest.raises(RunFailed) as failure:
        run(robot=acting(lambda robot, turn: act if (robot.id, turn.time_s) == (3, 2) else Act()))
    assert "at 2 s of simulated time, robot 3 " in str(failure.value)
    assert complaint in str(failure.value)


def test_a_stuck_inline_robot_meets_the_deadline_even_if_it_catches_exceptions():
    def spin(robot, turn):
        while robot.id == 1:
            try:
                sum(range(1000))
            except Exception:
                continue
        return Act()

    with pytest.raises(RunFailed, match=r"robot 1 gave no answer within turn_deadline_s=0\.05"):
        run(robot=acting(spin), turn_deadline_s=0.05)


class Echo(Robot):
    def on_turn(self, turn):
        return Act((turn.time_s, turn.senses, turn.reward))

    def on_double(self, number):
        return 2 * number


def test_rewards_add_up_until_the_next_turn_and_requests_reach_optional_methods():
    class Paying(World):
        stock_robot = Echo

        def run(self, swarm):
            swarm.reward({0: 1, 1: (1, 2)})
            swarm.reward({0: 2, 1: (3, 4)})
            yield swarm.wait(0.1)
            yield swarm.wait(0.2)
            assert (yield swarm.turn({1: [5], 0: None})) == {0: (0.3, None, 3), 1: (0.3, (5,), (4, 6))}
            assert (yield swarm.turn({0: None})) == {0: (0.3, None, 0)}
            assert (yield swarm.ask("double", 4)) == {0: 8, 1: 8}
            assert (yield swarm.ask("unknown", robots=[1])) == {1: None}
            return Findings({"total": np.int64(7)}, timed_out=True)

    result = run(Paying, robots=2)
    assert (result.outcome, result.metrics, result.turns) == ("timed_out", {"total": 7}, 3)


def test_a_world_can_run_several_simpy_processes():
    times = []

    class Paced(World):
        stock_robot = Echo

        def pace(self, swarm, robot, period_s):
            for _ in range(2):
                yield swarm.wait(period_s)
                times.append((robot, (yield swarm.turn({robot: None}))[robot][0]))

        def run(self, swarm):
            yield swarm.clock.all_of([swarm.clock.process(self.pace(swarm, r, 2 + r)) for r in swarm.robots])

    run(Paced, robots=2)
    assert times == [(0, 2), (1, 3), (0, 4), (1, 6)]


def test_a_world_that_raises_fails_the_run_with_its_traceback():
    class Broken(World):
        def run(self, swarm):
            yield swarm.wait(3)
            raise KeyError("puck")

    with pytest.raises(RunFailed, match=r"(?s)at 3 s of simulated time.*raise KeyError"):
        run(Broken)


def forgets_to_yield_a_wait(self, swarm):
    swarm.wait(1)
    yield swarm.turn({0: None})


def forgets_to_yield_a_turn(self, swarm):
    swarm.turn({0: None})
    yield swarm.wait(1)


def gives_a_list_a_turn(self, swarm):
    yield swarm.turn([0])


def yields_a_number(self, swarm):
    yield 1


def pays_a_stranger(self, swarm):
    swarm.reward({4: 1})
    yield swarm.wait(1)


def asks_a_stranger(self, swarm):
    yield swarm.ask("double", 1, robots=[4])


def moves_to_nowhere(self, swarm):
    swarm.move([(0, 0), (0, np.nan), (0, 0), (0, 0)])
    yield swarm.turn({0: None})


def reports_a_list(self, swarm):
    yield swarm.wait(1)
    return Findings({"scores": [1]})


@pytest.mark.parametrize(
    ("story", "complaint"),
    [
        (forgets_to_yield_a_wait, "Write `yield`"),
        (forgets_to_yield_a_turn, "Write `yield`"),
        (lambda self, swarm: None, "Write `yield`"),
        (gives_a_list_a_turn, "dict.fromkeys"),
        (yields_a_number, "yielded something that is no event"),
        (pays_a_stranger, r"paid robots \[4\], but ids end at 3"),
        (asks_a_stranger, "ids end at 3"),
        (moves_to_nowhere, "finite places"),
        (reports_a_list, "must be a number"),
    ],
)
def test_a_mistake_in_a_worlds_story_fails_the_run_and_says_what_to_write(story, complaint):
    with pytest.raises(RunFailed, match=complaint):
        run(type("Mistaken", (World,), {"run": story, "stock_robot": acting(lambda *_: Act(say=[1]))}))


def with_settings(**body):
    return {"__annotations__": {"settings": type("Mine", (hubbub.Settings,), body)}}


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({"settings": hubbub.Settings}, "settings: Name"),
        ({"__annotations__": {"settings": dict}}, "extends hubbub.Settings"),
        ({"stock_robot": Echo()}, "must be a subclass of Robot"),
        ({"censored": "rounds"}, "must be a tuple"),
        ({"__init__": lambda self, settings: None}, "super"),
        (with_settings(rounds=3), "rounds: int"),
        (with_settings(seed=3, __annotations__={"seed": int}), "Rename it"),
        (
            with_settings(radio=hubbub.setting({}, ""), __annotations__={"radio": hubbub.RadioSettings}),
            "not a dict",
        ),
        (
            with_settings(debt=hubbub.setting(1, "", most=0), __annotations__={"debt": int}),
            "the default of debt is 1, but must be at most 0",
        ),
        (
            with_settings(
                radio=hubbub.setting(hubbub.RadioSettings(loss=20), ""),
                __annotations__={"radio": hubbub.RadioSettings},
            ),
            "the default of radio.loss is 20",
        ),
    ],
)
def test_a_wrongly_declared_world_is_refused(body, complaint):
    with pytest.raises(hubbub.BadInput, match=complaint):
        run(type("Mistaken", (World,), body))


def test_a_file_that_starts_a_run_when_loaded_is_refused(tmp_path):
    (file := tmp_path / "eager.py").write_text("import hubbub\nhubbub.run('chatter')\n")
    with pytest.raises(hubbub.BadInput, match="__main__"):
        run(robot=f"{file}:Eager")
