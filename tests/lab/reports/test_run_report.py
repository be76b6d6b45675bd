import base64
import gzip
import json
import math
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageSequence

import hubbub
from hubbub import Act, BadInput, Robot
from hubbub.broker.trace_reader import Scene
from hubbub.cli import main
from hubbub.reports.replay.thinning import Thinner
from hubbub.reports.stored_run import open_trace, read_summary


def data_of(report):
    return json.loads(
        gzip.decompress(base64.b64decode(re.search(r'id="data">(.*?)<', report.read_text())[1]))
    )


def turn_times(data):
    return sorted({turn[0] for clip in data["clips"] for turn in clip["turns"]})


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(1, 3000), st.integers(10, 500))
def test_thinning_keeps_both_ends_and_even_steps_within_its_budget(items, budget_bytes):
    thinner = Thinner(lambda item: b"%5d" % item, budget_bytes)
    for item in range(items):
        thinner.add(item)
    kept = [int(bytes(raw)) for raw in thinner.kept()]
    assert kept == sorted({*range(0, items, thinner.stride), items - 1})
    assert min(items, budget_bytes // 10) <= len(kept) <= budget_bytes // 5 + 1


def test_a_small_run_is_kept_whole(row):
    report = hubbub.report(row)
    assert sum(len(clip["turns"]) for clip in data_of(report)["clips"]) == 3 * 10 - 2
    assert "Thinned" not in report.read_text()


class Babbler(Robot):
    def on_turn(self, turn):
        return Act(say=[base64.b85encode(self.rng.randbytes(120)).decode()])


def test_bodies_that_do_not_compress_are_thinned_until_the_page_fits(store, monkeypatch):
    monkeypatch.setattr("hubbub.reports.replay.recording._MAX_PACKED_BYTES", 400_000)
    folder = store(robot=Babbler, robots=10, steps=600)
    report = hubbub.report(folder)
    times = turn_times(data_of(report))
    assert report.stat().st_size < 500_000 and (times[0], times[-1]) == (0, 599)
    assert f"{10 * len(times):,} of the run&#39;s 6,000 turns" in report.read_text()
    assert turn_times(data_of(hubbub.report(folder, from_s=300, until_s=350))) == list(range(300, 351))


def test_a_crowd_keeps_its_first_robots_in_full_and_says_so(store, monkeypatch):
    monkeypatch.setattr("hubbub.reports.replay.clips._MAX_CLIP_BYTES", 5000)
    report = hubbub.report(store(robots=20, steps=10))
    (clip,) = data_of(report)["clips"]
    assert (
        0 < clip["shown"] < 20 and len(clip["turns"]) == 10 * clip["shown"] and len(clip["poses"][0][1]) == 40
    )
    assert f"only the first {clip['shown']} robots" in report.read_text()


def test_a_part_of_a_run_begins_with_the_picture_and_the_crashes_of_its_time(row):
    (clip,) = data_of(hubbub.report(row, from_s=5.2, until_s=5.4))["clips"]
    assert (clip["from"], clip["until"], clip["down"], clip["turns"]) == (5.2, 5.4, [2], [])
    assert clip["poses"][0][1] == [0, 1, 1, 1, 2, 1] and len(clip["shapes"]) == 1


def test_a_gif_shows_each_fate_at_its_time(row_copy, capsys):
    assert main(["report", str(row_copy), "--gif"]) == 0
    assert capsys.readouterr().out.split() == [str(row_copy / "report.html"), str(row_copy / "replay.gif")]
    with Image.open(row_copy / "replay.gif") as gif:
        arena = (0, 0, gif.width, gif.height - 40)
        pictures = [each.convert("RGB").crop(arena).getcolors() for each in ImageSequence.Iterator(gif)]
    blue, vermilion = (
        [colour in dict(map(reversed, each)) for each in pictures] for colour in [(0, 114, 178), (213, 94, 0)]
    )
    assert len(pictures) > 90 and all(blue[:11])
    # The drop is at 2 s of 10, and stays in view for a second.
    assert [place / len(pictures) for place, is_drawn in enumerate(vermilion) if is_drawn] == pytest.approx(
        [0.25] * sum(vermilion), abs=0.06
    )
    assert any(vermilion)


def test_a_world_without_places_gets_a_gif(odd):
    hubbub.report(odd, gif=True, from_s=1, until_s=1)
    with Image.open(odd / "replay.gif") as gif:
        assert (0, 114, 178) in dict(map(reversed, gif.convert("RGB").getcolors()))


def test_a_report_runs_none_of_the_code_that_the_run_named(tmp_path):
    robot = tmp_path / "loud.py"
    robot.write_text(
        "import hubbub\nclass Loud(hubbub.Robot):\n  def on_turn(self, turn): return hubbub.Act()\n"
    )
    hubbub.run("chatter", robot=f"{robot}:Loud", steps=2, transport="inline", out=tmp_path / "run")
    robot.write_text("raise SystemExit('imported')")
    script = "import hubbub, sys; hubbub.report(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path / "run"], text=True)
    assert "hubbub.scenarios." not in modules and "matplotlib" not in modules


def edit(path, old, new):
    data = path.read_bytes()
    assert old in data
    path.write_bytes(data.replace(old, new, 1))


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("trace.msgpack", b"\xcd\xfdq", b"\xcd\xfdr", "its digest is not that in summary.json"),
        ("trace.msgpack", b"\x95\xa5turns", b"\xc1\xa5turns", "trace.msgpack is damaged after byte"),
        ("trace.msgpack", b"version\x02", b"version\x03", "trace.msgpack has format version 3"),
        ("summary.json", b'"version": 2', b'"version": 3', "summary.json has format version 3"),
        ("summary.json", b'"fates"', b'"fetes"', "summary.json is damaged: 'fates' is missing"),
        ("summary.json", b"{", b"", "summary.json is damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_and_nothing_is_written(row_copy, name, old, new, complaint):
    edit(row_copy / name, old, new)
    with pytest.raises(BadInput, match=complaint):
        hubbub.report(row_copy)
    assert not (row_copy / "report.html").exists()


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(0, 255))
def test_any_changed_byte_gives_a_report_or_bad_input(row, tmp_path_factory, place, byte):
    folder, data = tmp_path_factory.mktemp("changed"), bytearray((row / "trace.msgpack").read_bytes())
    data[place % len(data)] = byte
    (folder / "trace.msgpack").write_bytes(data)
    try:
        assert data_of(hubbub.report(folder))["clips"]
    except BadInput as error:
        assert "trace.msgpack" in str(error)


@pytest.mark.parametrize("command", ["report", "trace"])
def test_a_wrong_folder_is_refused(row, tmp_path, capsys, command):
    wrong = {
        tmp_path: "holds no trace.msgpack",
        tmp_path / "no": "does not exist",
        row / "summary.json": "is a file",
    }
    for folder, complaint in wrong.items():
        assert main([command, str(folder)]) == 2
        assert f"{folder} {complaint}" in capsys.readouterr().err


def test_a_part_after_the_end_is_refused(row):
    with pytest.raises(BadInput, match="the trace ends at 10 s"):
        hubbub.report(row, from_s=11)


@pytest.mark.parametrize("drive", ["behaviours", "wheels"])
def test_every_delivery_is_drawn_for_a_while_with_the_box_in_its_goal(store, drive):
    folder = store("box-pushing", policy="scripted", test_poses=3, drive=drive)
    scenes = [record for record in open_trace(folder) if type(record) is Scene]
    shown = 0
    for scene, later in zip(scenes, [*scenes[1:], None]):
        goal, box = scene.shapes[-2:]
        is_in_goal = math.dist((goal.x_m, goal.y_m), (box.x_m, box.y_m)) <= goal.radius_m
        shown += is_in_goal and (later is None or later.now_ns > scene.now_ns)
    assert shown == 3 * read_summary(folder).metrics["delivered"] > 0
