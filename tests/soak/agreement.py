"""Cases with nothing amiss but the noise. Each returns how it ended."""

from drawing import draw_run, is_refused
from truths import TRUE, TrueRun

import hubbub


def settings(case):
    """The run is refused before it starts, or repeats from its stored settings with no trace."""
    scenario, values = draw_run(case.rng, carelessness=0.05)
    if is_refused(scenario, values):
        try:
            hubbub.run(scenario, out=case.out, **values)
        except hubbub.BadInput:
            assert not case.out.exists(), "a refused run left a folder"
            return "refused"
        raise AssertionError("settings that were refused ran all the same")
    true = TrueRun(case, scenario, values)
    true.check_result(hubbub.run(TRUE / "settings.toml", transport="inline"))
    return true.result.outcome


def transports(case):
    true = TrueRun(case, *draw_run(case.rng))
    true.check_result(true.run("process"))
    true.run("tcp", case.out)
    true.check_folder(case.out, 0)
    return true.result.outcome


def report(case):
    true = TrueRun(case, *draw_run(case.rng))
    assert true.result.digest in hubbub.report(TRUE).read_text(), "the report lacks the digest"
    return true.result.outcome
