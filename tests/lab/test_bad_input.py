import codecs
import json
import shlex

import pytest

import hubbub
from hubbub.cli import main

CLEAN = """\
scenario = "chatter"
seed = 3
steps = 5

[radio]
loss = 0.2

[[timeline]]
at_s = 2
cut = [0, 1]
"""


def summary(capsys, *words):
    assert main(["run", *map(str, words), "--transport", "inline", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def refusal(capsys, *words):
    assert main(list(map(str, words))) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    return error


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("school body.radius_m=1000", "with these settings, arena_m is 15003.0, but must be between 1 and"),
        ("chater", "no scenario chater. Did you mean chatter?"),
        ("chatter radio.los=0.1", "no setting radio.los. Did you mean radio.loss?"),
        ("chatter loss=0.1", "Did you mean radio.loss?"),
        ("chatter radio.loss=20", "radio.loss is 20, but must be between 0 and 1. For 20%, write 0.2."),
        ("chatter radio.loss=0,1", "0,1 has a comma. Write a fraction as 0.2"),
        ("chatter radio.access=aloha,csma", "For several values, use `hubbub sweep`."),
        ("chatter seed=1", "Write --seed 1."),
        ("chatter --robots 3", "does not take --robots; see its --help. A setting is written with no dashes"),
        ("chatter radio.loss=nan", "radio.loss is nan"),
        ("chatter radio.range_m=inf", "radio.range_m is inf"),
        ("chatter radio.loss=true", "radio.loss is true, but must be a number"),
        ("chatter radio=3", "radio is 3, but must be a table"),
        ("chatter radio.access=cmsa", "Did you mean csma?"),
        ("chatter robots=2.5", "robots is 2.5, but must be a whole number"),
        ("chatter robots=0", "robots is 0, but must be between 1 and 100,000"),
        ("chatter robots=5000", "robots is 5,000, but the limit is"),
        ("chatter steps=none", "steps is"),
        ("chatter robots", "Write KEY=VALUE"),
        ("chatter robots=2 robots=3", "robots is given twice"),
        ("chatter --seed -1", "seed is -1"),
        ("chatter positions=[[0,0],[1", "not a TOML value"),
        ("chatter positions=[[0,0,0]]", "a list of 2 values"),
        ("chatter positions=[[0,nan]]", "positions has nan"),
        ("chatter positions=[[0,0]] robots=2", "robots is 2, but positions places 1"),
        ("chatter positions=[[0,9]] arena_m=2", "outside arena_m=2"),
        ("chatter robot=nowhere.py:Robot", "there is no file nowhere.py"),
        ("chatter robot=json:JSONDecoder", "not a subclass of Robot"),
        ("chatter robot=hubbub.agents.chatter:Chaterer", "Did you mean Chatterer?"),
        ("chatter robot.9=hubbub.agents.chatter", "robot names robot 9, but the ids run from 0 to 7"),
        ("chatter brief.name=caf\udce9", "not UTF-8 text"),
        ("chatter robot.01=hubbub.agents.chatter", "robot names robot 01"),
        ("chatter robot=a.py robot.0=b.py", "robot is set as a whole, so robot.0 cannot be set too"),
        ("chatter timeline=[{at_s=1,until_s=1.0000000001,crash=0}]", "must come after at_s"),
        ("chatter radio.loss=0.9 radio.burst=2", "Set it to at least 9"),
        ("chatter radio.access=aloha", "needs frames that take time"),
        ("chatter radio.drops=[[8,0]]", "radio.drops names robot 8"),
        ("chatter timeline=[{at_s=1,crash=8}]", "timeline names robot 8"),
        ("chatter timeline=[{at_s=1}]", "exactly one of"),
        ("chatter timeline=[{at_s=2,until_s=1,mute=0}]", "must come after at_s"),
        ("chatter timeline=[{at_s=1,crsh=0}]", "Did you mean timeline[0].crash?"),
        ("chatter timeline=[{at_s=1,radio.loss=3}]", "timeline[0].radio.loss is 3"),
        (
            """chatter 'timeline=[{at_s=4,radio.access="csma"}]'""",
            "from 4 s on the timeline, radio.access is csma",
        ),
        ("chatter brief.deep=" + "[" * 40 + "]" * 40, "nested more than 16 deep"),
        ("missing.toml", "missing.toml cannot be read: No such file"),
    ],
)
def test_bad_input_is_refused_in_one_line_that_names_the_cause(words, cause, capsys, tmp_path):
    assert cause in refusal(capsys, "run", *shlex.split(words), "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"steps = 3", "must name its scenario"),
        (b'scenario = "chatter"\nsteps = ', "not valid TOML"),
        (b'scenario = "chatter"\n[radio]\nloss = 20', "study.toml: radio.loss is 20"),
        (b'scenario = "chatter"\ntitle = "Loss"\nruns = 5', "Use `hubbub sweep`"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        (b"a = " + b"[" * 5000, "nested too deeply"),
        (b"#" * 65 * 2**20, "larger than the limit"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_refused_with_its_name(content, cause, capsys, tmp_path):
    (file := tmp_path / "study.toml").write_bytes(content)
    error = refusal(capsys, "run", file)
    assert str(file) in error
    assert cause in error


def test_a_robot_file_that_does_not_load_is_refused_with_the_line(capsys, tmp_path):
    (file := tmp_path / "mine.py").write_text("import hubbub\nunknown_name\n")
    error = refusal(capsys, "run", "chatter", f"robot={file}:Mine")
    assert "NameError" in error
    assert "line 2" in error


def test_a_file_as_windows_saves_it_gives_the_same_run_as_the_command_line(capsys, tmp_path):
    (file := tmp_path / "study.toml").write_bytes(codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode())
    typed = summary(
        capsys, "chatter", "steps=5", "radio.loss=.2", "timeline=[{at_s=2,cut=[0,1]}]", "--seed", 3
    )
    assert summary(capsys, file)["digest"] == typed["digest"]


def test_the_command_line_overrides_a_file_key_by_key(capsys, tmp_path):
    (file := tmp_path / "study.toml").write_text(CLEAN)
    result = summary(capsys, file, "radio.delay_s=1", "--seed", 0, "steps=1e1")
    radio = result["settings"]["radio"]
    assert (result["seed"], result["sim_s"], radio["loss"], radio["delay_s"], radio["range_m"]) == (
        0,
        10,
        0.2,
        1,
        1,
    )


def test_the_api_refuses_what_the_command_line_refuses():
    with pytest.raises(hubbub.BadInput, match=r"radio\.loss is 20"):
        hubbub.run("chatter", radio={"loss": 20})


def test_an_unknown_command_gets_a_suggestion(capsys):
    assert "Did you mean sweep?" in refusal(capsys, "swep")
