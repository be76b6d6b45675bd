import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hubbub
from hubbub.cli import main
from hubbub.settings.toml_text import format_value, parse_value

EXAMPLES = Path(__file__).parents[2] / "examples"
ELABORATE = {
    "steps": 6,
    "robot": {1: f"{EXAMPLES}/gossip.py:Gossip"},
    "brief": {"motto": 'it\'s "$(true)"; ä', "list": [1, "two"]},
    "radio": {"loss": 0.3, "drops": [[0, 1]], "stages": [f"{EXAMPLES}/flat_battery.py"]},
    "timeline": [{"at_s": 1, "radio": {"burst": 3}}, {"at_s": 2, "until_s": 3, "jam": {"x_m": 1}}],
}


def test_out_stores_the_summary_that_json_prints(tmp_path, capsys):
    assert main(["run", "chatter", "steps=3", "--out", str(tmp_path / "a b/é"), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == json.loads((tmp_path / "a b/é/summary.json").read_text())
    assert (printed["scenario"], printed["outcome"], printed["turns"]) == ("chatter", "finished", 24)
    assert printed["settings"]["radio"]["access"] == "turns"


def test_without_out_nothing_is_written_and_the_seed_is_printed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["run", "chatter", "steps=3", "--transport", "inline"]) == 0
    printed = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert (
        hubbub.run("chatter", steps=3, seed=int(printed["seed"]), transport="inline").digest
        == printed["digest"]
    )
    assert not list(tmp_path.iterdir())


def test_earlier_results_are_never_overwritten(tmp_path):
    hubbub.run("chatter", steps=3, transport="inline", out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(hubbub.BadInput, match="never overwritten"):
        hubbub.run("chatter", steps=3, transport="inline", out=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_stored_settings_and_the_printed_command_each_repeat_the_run(tmp_path, capsys):
    first = hubbub.run("chatter", transport="inline", out=tmp_path, **ELABORATE)
    again = hubbub.run(tmp_path / "settings.toml", transport="inline")
    assert (again.digest, again.settings) == (first.digest, first.settings)
    assert main([*shlex.split(first.command)[1:], "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["digest"], printed["settings"]) == (first.digest, first.settings)


@pytest.mark.parametrize("key", ["a=b", "a ", ""])
def test_the_printed_command_keeps_an_awkward_key(key, capsys):
    first = hubbub.run("chatter", steps=1, brief={key: 1, "plain": 2}, transport="inline")
    assert main([*shlex.split(first.command)[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["settings"]["brief"] == {key: 1, "plain": 2}


def test_a_setting_that_was_unset_stays_unset_in_the_stored_settings(tmp_path):
    timeline = [{"at_s": 2, "radio": {"burst": None}}]
    first = hubbub.run(
        "chatter", radio={"loss": 0.3, "burst": 9}, timeline=timeline, transport="inline", out=tmp_path
    )
    assert hubbub.run(tmp_path / "settings.toml", transport="inline").digest == first.digest


texts = st.text("a1 \"'\\\n\x7f.=é🤖", max_size=4) | st.sampled_from(
    ["true", "1", "1e3", "2027-01-03", "a b", "x.py:Y"]
)
leaves = (
    st.booleans() | st.integers(-(2**62), 2**62) | st.floats(allow_nan=False, allow_infinity=False) | texts
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
        max_leaves=6,
    )
)
def test_a_value_reads_back_as_it_was_printed(value):
    assert parse_value(format_value(value)) == value


def test_list_shows_every_setting_with_its_default_and_meaning(capsys):
    assert main(["list", "chatter"]) == 0
    assert ["radio.range_m", "1.0", "A", "listener"] in [
        line.split()[:4] for line in capsys.readouterr().out.splitlines()
    ]


def test_a_result_shows_as_a_table_in_a_notebook_with_text_escaped():
    result = hubbub.run("chatter", steps=1, transport="inline")
    result.metrics["<b>"], result.remarks = "<i>", ["<script>"]
    page = result._repr_html_()
    assert "<table>" in page
    assert not any(tag in page for tag in ("<b>", "<i>", "<script>"))


def test_a_long_run_shows_a_progress_bar_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "hubbub", "run", "chatter", "steps=100000000", "--transport", "inline"]
    with subprocess.Popen(
        command, stderr=terminal, env=os.environ | {"TQDM_NCOLS": "100", "TQDM_NROWS": "20"}
    ) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"simulated s" not in shown:
                shown += os.read(screen, 1000)
        finally:
            process.kill()
            os.close(screen)
    assert b"0%|" in shown
