"""Cases in which one result is reached in another way. Each returns how it ended."""

import shutil
import signal
from pathlib import Path

import psutil
from agent_play import Recurrent, play
from drawing import draw_run, is_refused
from live_runs import Live
from real_processes import ROOT, wait_for
from truths import TRUE, TrueRun, TrueSweep

import hubbub

# An array robot, and one that sleeps.
_OWN = [("arena", "array_roamers.py", ROOT / "tests/soak"), ("chatter", "fireflies.py", ROOT / "examples")]


def own_code(case):
    """Alone, or among stock robots."""
    scenario, name, folder = case.rng.choice(_OWN)
    key = case.rng.choice(["robot", "robot.0"])
    true = TrueRun(case, scenario, draw_run(case.rng, scenario)[1] | {key: shutil.copy(folder / name, name)})
    assert case.finish(*true.words, "--out", case.out)[0] == 0, "wrong status"
    true.check_folder(case.out, 0)
    return true.result.outcome


def load(case):
    scenario, settings = draw_run(
        case.rng, case.rng.choice(["asrl", "box-pushing", "foraging", "population", "school"])
    )
    hubbub.run(scenario, seed=0, transport="inline", out="before", **settings)
    if is_refused(scenario, settings := settings | {"load": "before"}):  # as when it saved nothing
        return "refused"
    true = TrueRun(case, scenario, settings)
    assert case.finish("run", TRUE / "settings.toml", "--out", case.out)[0] == 0, "wrong status"
    true.check_folder(case.out, 0)
    return true.result.outcome


def shards(case):
    true, count = TrueSweep(case), case.rng.choice([2, 3])
    for index in case.rng.sample(range(count), count):
        words = [*true.words[:-1], Path("parts", str(index)), "--shard", f"{index}/{count}"]
        assert case.finish(*words)[0] == 0, "wrong status"
    assert case.finish("merge", "parts", "--out", case.out)[0] == 0, "wrong status"
    true.check_folder(case.out, 0)
    whole, merged = ([path.read_bytes() for path in each.glob("curves.msgpack")] for each in (TRUE, case.out))
    assert whole == merged, "wrong result: the curves differ"
    return "finished"


def remote(case):
    true, keys = TrueRun(case, *draw_run(case.rng)), Path("keys.json")
    options = ["--listen", "127.0.0.1", "--remote", f"0-{case.rng.randrange(true.result.settings['robots'])}"]
    with case.start(*true.words, *options, "--keys", keys, "--out", case.out) as broker:
        wait_for(lambda: keys.exists() and keys.stat().st_size)
        with case.start("join", keys) as joiner:
            assert joiner.wait(60) == 0, joiner.stderr.read()
        assert case.end(broker)[0] == 0, "wrong status"
    true.check_folder(case.out, 0)
    assert not keys.exists(), "leftover key file"
    return true.result.outcome


def live(case):
    """It is watched, and perhaps steered or robbed of its server."""
    true, rng = TrueRun(case, *draw_run(case.rng)), case.rng
    options = [
        "--live",
        "--pace",
        "1e-6",
        "--transport",
        rng.choice(["inline", "process"]),
        "--out",
        case.out,
    ]
    with case.start(*true.words, *options) as process:
        page, is_steered = Live(process, case.out), False
        try:
            for _ in range(rng.randrange(12)):
                page.news(time=rng.choice([None, rng.uniform(0, true.result.sim_s)]))
                page.steer(step=True)
                if rng.random() < 0.3:
                    is_steered = True
                    page.steer_at_random(rng, true.result.settings["robots"])
            page.steer(pace=1e9, pause=(is_robbed := rng.random() < 0.3))
            for child in psutil.Process(process.pid).children() if is_robbed else ():
                if "hubbub.live.server" in child.cmdline():
                    child.send_signal(signal.SIGKILL)
        except ConnectionError, psutil.NoSuchProcess:  # a short run may end at any step
            case.story.append("The run ended while it was watched.")
        assert case.end(process)[0] == 0, "wrong status"
    if is_steered:
        true.result = hubbub.run(case.out / "settings.toml", transport="inline")
    true.check_summary((case.out / "summary.json").read_bytes())
    assert true.result.digest in hubbub.report(case.out).read_text(), "the report lacks the digest"
    return "steered" if is_steered else "watched"


def deployed(case):
    scenario, settings = draw_run(case.rng, case.rng.choice(["arena", "asrl", "box-pushing", "foraging"]))
    options = case.rng.choice([{}, {"agents": [0]}, {"message_numbers": 3}])
    case.story.append(f"parallel_env({scenario!r}, **{settings | options})")
    try:
        env = hubbub.parallel_env(scenario, **settings, **options)
    except hubbub.BadInput:
        return "refused"
    play(env, seed=1)
    transport = case.rng.choice(["inline", "process"])
    result = hubbub.run(
        scenario, robot=env.as_robot(Recurrent(env)), seed=1, transport=transport, **env.settings
    )
    assert (result.digest, result.metrics) == (env.digest, env.metrics), "wrong result"
    return result.outcome
