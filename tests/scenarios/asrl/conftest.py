import pytest

import hubbub


@pytest.fixture
def run():
    """One inline run. Unless told otherwise: two robots, three concepts and the quickest learner."""

    def run(seed=0, **settings):
        usual = {"robots": 2, "learner": "win-stay", "max_iterations": 3000, "transport": "inline"}
        if "slots" not in settings:
            usual["concepts"] = 3
        return hubbub.run("asrl", seed=seed, **usual | settings)

    return run


@pytest.fixture
def mean(run):
    """A metric's mean over runs that must all converge."""

    def mean(metric, runs, **settings):
        results = [run(seed, **settings) for seed in range(runs)]
        assert {result.outcome for result in results} == {"finished"}
        return sum(result.metrics[metric] for result in results) / runs

    return mean
