"""Settings as people really type them."""

import pytest

import hubbub
from hubbub.base.bad_input import BadInput
from hubbub.cli import main
from hubbub.commands.sweep import split_values
from hubbub.reports.stored_run import open_trace, read_summary
from hubbub.settings.file import read_toml
from hubbub.settings.toml_text import format_value, parse_value


@pytest.fixture
def read(tmp_path):
    def read(text):
        (file := tmp_path / "my.toml").write_text(f'scenario = "chatter"\n{text}', encoding="utf-8")
        return read_toml(file)

    return read


@pytest.mark.parametrize("end", ["", "\r\n", "  # 5% “or so”\nsteps = 3\n"])
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("True", "Write true for True"),
        ("[1, FALSE]", "Write false for FALSE"),
        ("None", 'write "none"'),
        (".2", ".2 needs a digit on each side"),
        ("{a = -.5}", "-.5 needs a digit on each side"),
        ("5.", "5. needs a digit on each side"),
        ("0,2", "0,2 has a comma"),
        ("1,000,000", "1,000,000 has a comma"),
        ("20%", "20% is a percentage"),
        ("[\n0.1,\n20 %]", "20 % is a percentage"),
        ("“csma”", "“ is a smart quote"),
        ("\u22121", "typeset minus"),
        ("\u00a01", "no-break"),
        ("1\rsteps = 2", "CR alone"),
        ("1\n```", "Markdown"),
        ("05", "05 begins with a zero"),
        ("5 s", "5 s has a unit"),
        ("csma", 'Text needs quotes, as in "csma"'),
        (r'"C:\Users\bot.py"', "backslash"),
    ],
)
def test_a_slip_in_a_file_is_named(read, value, cause, end):
    with pytest.raises(BadInput) as refusal:
        read(f"brief.x = {value}{end}")
    assert cause in str(refusal.value)


@pytest.mark.parametrize(("text", "value"), [("-.5", -0.5), ("+.5", 0.5), ("5.", 5.0), (".5e1", 5.0)])
def test_a_number_with_a_bare_point_is_a_number_on_the_command_line(text, value):
    assert repr(parse_value(text)) == repr(value)
    assert parse_value(format_value(text)) == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [("20%", "percentage"), ("0,2", "comma"), ("“hi”", "smart quote"), ("\u22121", "minus")],
)
def test_what_was_not_meant_as_text_is_text_only_in_quotes(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_value(text)
    assert parse_value(f'"{text}"') == parse_value(format_value(text)) == text


def test_a_slip_inside_brackets_is_named():
    with pytest.raises(BadInput, match="Write true for True"):
        parse_value("[True,False]")


def test_a_sweep_points_out_a_comma_that_may_be_inside_a_number(capsys):
    assert split_values("steps", "100,200,300") == [100, 200, 300]
    assert split_values("loss", "0,0.05") == [0, 0.05]
    assert capsys.readouterr().err == ""
    assert split_values("steps", "1,500") == [1, 500]
    assert "steps=1,500 is the values 1 and 500. For one number, write 1500." in capsys.readouterr().err
    for text in "1,000", "0,05", "500,10,000":
        with pytest.raises(BadInput, match="comma inside a number"):
            split_values("brief.n", text)


@pytest.mark.parametrize(
    "text",
    [
        "[brief]\np = 1\nseed = 3",
        "[ brief.gains ] # mine\nrobots = 3",
        "[brief]\nsteps = 3",
        "[brief]\nradio.loss = 0.2",
        'runs = 2\n[variants.a.brief]\nbaseline = "a"',
    ],
)
def test_a_key_that_strayed_below_the_brief_is_refused(read, text):
    with pytest.raises(BadInput, match=r"my\.toml: \w+ stands below \[.*brief.*Move it above"):
        read(text)


@pytest.mark.parametrize("text", ["brief.seed = 3", "seed = 1\n[brief]\nseed = 3\nbaseline = 0.5"])
def test_robots_can_still_be_told_a_seed(read, text):
    assert read(text)["brief"]["seed"] == 3


@pytest.mark.slow
def test_a_run_with_80000_positions_reads_back(tmp_path):
    positions = [[robot % 300 * 3 + 1 / 3, robot // 300 * 3 + 1 / 7] for robot in range(80_000)]
    settings = {"positions": positions, "arena_m": 1000, "steps": 1, "speed_mps": 0, "robot": Mute}
    result = hubbub.run("chatter", **settings, seed=1, transport="inline", out=tmp_path)
    assert (tmp_path / "settings.toml").stat().st_size > 4 * 2**20
    for stored in read_toml(tmp_path / "settings.toml"), open_trace(tmp_path).header.settings:
        assert stored["positions"] == positions
    assert read_summary(tmp_path).digest == result.digest


class Mute(hubbub.Robot):
    def on_turn(self, turn):
        return hubbub.Act()


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_a_value_that_cannot_be_read_is_refused_with_its_key(command, capsys):
    assert main([command, "chatter", "steps=2", "radio.loss=20%"]) == 2
    assert capsys.readouterr().err.startswith("hubbub: radio.loss: 20% is a percentage")
