"""The manual's Python, its commands and the examples run as a reader would run them."""

import pytest
from manual import ROOT, as_param, blocks, read_manual, run_sample, samples_of

MANUAL = read_manual(ROOT)


@pytest.mark.parametrize("sample", [as_param(sample, str(sample)) for sample in samples_of(MANUAL)])
def test_the_manuals_code_runs(sample, tmp_path):
    if sample.name == "examples/guides.py":
        pytest.skip("it trains for minutes, so `make trainers` runs it")
    if sample.name == "examples/train_policy.py":
        pytest.skip("tests/lab/rl/test_environment.py runs it")
    if "import torch" in MANUAL[sample.name]:
        pytest.importorskip("torch")
    run_sample(sample, tmp_path)


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("hubbub run chatter steps=1 radio.los=0.1", "radio.los"),
        ("hubbub list && hubbub report nowhere", "nowhere"),
        ("hubbub run chatter timeline=[{at_s=1,crash=0}]", "timeline"),  # the shell expands the braces
        ("hubbub replicate yanco B.99", "B.99"),
        ("hubbub replicate yanco B.1 --runs 0", "runs"),
        ("hubub list", "not found"),
    ],
)
def test_a_wrong_command_in_a_page_is_caught(command, complaint, tmp_path):
    (sample,) = samples_of({"page.md": f"```sh\n{command}\n```\n"})
    with pytest.raises(AssertionError) as failure:
        run_sample(sample, tmp_path)
    assert complaint in str(failure.value).splitlines()[1]


def test_the_tutorial_builds_the_example_which_is_under_60_lines():
    example, steps = MANUAL["examples/consensus.py"], blocks(MANUAL["docs/scenarios.md"], "python")[:3]
    assert "\n\n".join(steps) in example and example.count("\n") < 60
