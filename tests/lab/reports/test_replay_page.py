"""The replay as a student meets it, in Chromium and Firefox."""

import io
import json
from pathlib import Path

import pytest
from PIL import Image
from selenium.webdriver import Keys

import hubbub

PAIR = {"positions": [[0, 0], [1, 0]], "speed_mps": 0, "steps": 6}


class Quiet(hubbub.Robot):
    def on_turn(self, turn):
        return hubbub.Act()


@pytest.fixture
def show(web):
    def show(folder, moment="", **size):
        page = folder / "report.html"
        web.visit(f"{(page if page.exists() else hubbub.report(folder)).as_uri()}#{moment}", **size)
        web.until("'ready' in document.body.dataset")
        return web

    return show


def field(web, selector):
    return float(web[selector].get_property("value"))


def test_a_moment_can_be_typed_shared_and_saved(show, row):
    web = show(row, "t=2.5&robot=1")
    assert (field(web, "#clock"), field(web, "#robot")) == (2.5, 1)
    web["#clock"].click()
    web.press("7.25", Keys.ENTER, "n")
    web.until("location.hash === '#t=7.25&robot=2'")
    with Image.open(io.BytesIO(web.download("#save"))) as image:
        assert (
            image.width == web.value("arena.width") and image.convert("RGBA").getpixel((0, 40)) == (255,) * 4
        )
        assert len(image.getcolors(2**24)) > 10
    assert (field(show(row, "t=<b>&robot=3"), "#clock"), field(web, "#robot")) == (0, 0)


def test_a_miss_shows_at_once_with_the_time_it_was_sent(show, row):
    web = show(row, "t=1&robot=1")
    assert web.text("td.missed") == "nothing"
    web.press(Keys.RIGHT)
    assert web.text("td.missed").startswith("from 0 at 2 s") and "dropped" in web.text("td.missed")


def test_a_message_is_lost_only_if_all_its_copies_are(show, store):
    folder = store(
        **PAIR, radio={"repeats": 2, "drops": [[0, 0, 1], *([0, frame, 1] for frame in (3, 4, 5))]}
    )
    web = show(folder, "t=0.5")
    assert "delivered to robot 1 (3 copies)" in web.text("td.said").replace("\n", " ")
    web.press("n")
    assert web.text("td.missed") == "nothing" and "dropped, delivered, redundant" in web.text("td.inbox")
    web.press(".")
    assert web.text("td.heard").count("from 0") == web.text("td.missed").count("from 0 at 1 s") == 1


def test_keys_work_after_each_control_is_used(show, row):
    web = show(row)
    for steps, selector in enumerate(("#speed option", "#ranges", "#robot", "#zoom-in"), 1):
        web[selector].click()
        web.press(Keys.RIGHT)
        assert field(web, "#clock") == steps
    web["#ranges"].click()
    web.press(" ")
    assert web["#play"].get_attribute("aria-label") == "Pause" and not web["#ranges"].is_selected()


def test_among_many_robots_one_can_be_named_and_followed(show, store):
    web = show(store("foraging", robots=60, minutes=1, test_minutes=0.1, arena_m=10), "robot=3")
    web["#robot"].click()
    web.press("60")
    assert "they are 0 to 59" in web.text("#status") and not web["#inspector"].is_displayed()
    web.press(Keys.ENTER, ".", ".")
    second = web.text("#status")
    assert field(web, "#robot") == 3 and second == f"its turn at {field(web, '#clock'):g} s"
    web.press(",")
    assert web.text("#status") != second
    web["#own-forward"].click()
    assert web.text("#status") == second
    assert {"puck", "radio range"} <= set(web.texts("#key span"))


def test_frames_that_were_never_sent_hold_no_air(show, store):
    web = show(store(**PAIR, radio={"muted": True}), "t=2")
    assert "muted, never sent" in web.text("td.said")
    assert not web.value("traffic.getContext('2d').getImageData(0, 0, traffic.width, 20).data.some(Boolean)")


@pytest.fixture(scope="module")
def box(store):
    return store("box-pushing", steps=300, test_poses=1)


def test_the_box_is_named_its_tables_fit_and_the_end_of_training_is_marked(show, box):
    web = show(box)
    assert {"box", "light, and the goal round it"} <= set(web.texts("#key span"))
    web["#marks button"].click()
    assert "training ends" in web.text("#marks") and field(web, "#clock") == 3300
    assert len(web.texts("#tables table")) == 2
    assert web.value("tables.getBoundingClientRect().bottom <= learning.getBoundingClientRect().bottom")
    assert web.value("learning.getBoundingClientRect().bottom <= innerHeight")


def test_a_robots_turn_and_its_label_stay_in_view_beside_many_tables(show, store):
    class Crowded(hubbub.World):
        def run(self, swarm):
            swarm.move([[0.3 + robot, 0] for robot in swarm.robots])
            for title in "ABC":
                swarm.show(hubbub.Table(title, ["row"], [[row] for row in range(12)]))
            yield swarm.turn(dict.fromkeys(swarm.robots))
            return hubbub.Findings()

        def draw(self):
            return [hubbub.Circle(0.301, 0, 0.5, "yellow", "order")]

    web = show(store(Crowded, robots=2, robot=Quiet))
    last_row, card = web["td.missed"].rect, web["aside .card"].rect
    assert last_row["y"] + last_row["height"] <= card["y"] + card["height"]
    web.value(
        "void (arena.levels = {}, arena.getContext('2d').fillText = (text, x, y) => arena.levels[text] = y)"
    )
    web.press("n")
    levels = web.value("arena.levels")
    assert levels["order"] > levels["0"] + 20


def test_the_lexicon_is_right_from_its_mark_and_not_before(show, store):
    web = show(store("asrl", robots=2, concepts=4))
    web["#marks button"].click()
    assert web.texts("#tables td:last-child") == ["yes"] * 4
    web.press(Keys.LEFT)
    assert "no" in web.texts("#tables td:last-child")


def test_a_finger_chooses_scrubs_and_plays_on_a_phone(show, row):
    web = show(row, width=500, height=900)
    assert web.value("document.documentElement.scrollWidth <= innerWidth")
    web.touch("#arena", (0.9, 0.5))
    web.until(lambda: field(web, "#robot") == 2)
    web.touch("#scrubber", (0.5, 0.5))
    web.until(lambda: 4.8 < field(web, "#clock") < 5.2)
    web.touch("#play", (0.5, 0.5))
    web.until(lambda: field(web, "#clock") > 5.3)


def test_the_command_names_the_files_that_it_needs(show, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mute.py").write_text(
        "import hubbub\nclass Mute(hubbub.Robot):\n    def on_turn(self, turn): return hubbub.Act()\n"
    )
    folder = store(**PAIR, robot="mute.py:Mute")
    assert show(folder).texts("#files code") == ["mute.py"]
    assert "mute.py" in json.loads((folder / "summary.json").read_text())["command"]
