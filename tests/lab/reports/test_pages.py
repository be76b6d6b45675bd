"""Reports in headless Chromium."""

import base64
import io
import json
import shutil

import pytest
from maps import write_map
from PIL import Image, ImageColor

import hubbub
from hubbub.reports.palette import WALL_COLOUR
from hubbub.settings.catalogue import SHIPPED

BLUE, VERMILION, PURPLE = (0, 114, 178), (213, 94, 0), (204, 121, 167)


@pytest.fixture(scope="module")
def tab():
    """With all that it has logged, and every file that it has asked for."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page, heard = browser.new_page(viewport={"width": 1280, "height": 800}), []
        page.on("console", lambda message: heard.append(message.text))
        page.on("pageerror", lambda error: heard.append(error.message))
        page.on("request", lambda request: heard.append(request.url))
        yield page, heard


@pytest.fixture
def visit(tab):
    """Opens a report. The test then fails if the page logs anything or asks for any other file."""
    (page, heard), opened = tab, []
    heard.clear()

    def visit(report):
        opened.append(report.as_uri())
        page.goto("about:blank")
        page.goto(report.as_uri())
        if page.locator("#arena").count():
            page.wait_for_selector("body[data-ready]")
        return page

    yield visit
    assert heard == opened


def clock_s(page):
    return float(page.input_value("#clock"))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def picture(page, canvas):
    return page.locator(canvas).evaluate("canvas => canvas.toDataURL()")


def colours(page, canvas):
    """Which of the fates' colours a canvas holds."""
    with Image.open(io.BytesIO(base64.b64decode(picture(page, canvas).partition(",")[2]))) as image:
        used = {colour for _, colour in image.convert("RGB").getcolors(2**24)}
    return [colour for colour in (BLUE, VERMILION, PURPLE) if colour in used]


def click_at(page, selector, across, down=0.5):
    box = page.locator(selector).bounding_box()
    page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])


def test_the_mouse_steps_scrubs_plays_and_pauses(visit, row):
    page = visit(hubbub.report(row))
    for button, time_s in ("#forward", 1), ("#forward", 2), ("#back", 1):
        page.click(button)
        assert clock_s(page) == time_s
    click_at(page, "#scrubber", 0.7)
    assert clock_s(page) == pytest.approx(7, abs=0.1)
    page.select_option("#speed", "0.05")
    before_s = clock_s(page)
    page.get_by_label("Play", exact=True).click()
    page.wait_for_function("(before) => document.querySelector('#clock').value > before", arg=before_s)
    page.get_by_label("Pause").click()
    paused_s = clock_s(page)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert 6.9 < clock_s(page) == paused_s < 10
    click_at(page, "#channel", 0.2, 0.7)
    assert clock_s(page) < 4 and page.input_value("#robot") == "2"


def test_the_keyboard_does_all_that_the_mouse_does(visit, row):
    page = visit(hubbub.report(row))
    press(page, "End", "ArrowLeft")
    assert clock_s(page) == 9
    press(page, "Home", "ArrowLeft", "ArrowRight", "n", "n", "p", "+", "+", "-")
    assert (clock_s(page), page.input_value("#robot"), page.input_value("#speed")) == (1, "1", "5")
    before = picture(page, "#channel")
    press(page, "]")
    assert picture(page, "#channel") != before
    press(page, "End", "ArrowLeft", " ")
    page.locator("#play[aria-label=Play]").wait_for()
    assert clock_s(page) == 10


def test_a_clicked_robot_shows_what_it_heard_and_why_it_missed_the_rest(visit, row):
    page = visit(hubbub.report(row))
    press(page, *["ArrowRight"] * 2)
    assert "dropped at robot 1" in page.inner_text("td.said")
    press(page, "ArrowRight")
    click_at(page, "#arena", 0.5)
    assert page.input_value("#robot") == "1"
    heard, missed = page.inner_text("td.heard"), page.inner_text("td.missed")
    assert "from 2" in heard and "from 0" not in heard
    assert "from 0" in missed and "dropped" in missed
    page.fill("#robot", "2")
    assert "out of range" in page.inner_text("td.missed")
    page.locator("#robot").blur()
    press(page, *["ArrowRight"] * 3)
    assert clock_s(page) == 5 and "crashed" in page.inner_text("#status")
    press(page, *["ArrowRight"] * 3)
    assert clock_s(page) == 7 and page.inner_text("td.heard") == "nothing"  # it is fresh since 6.5 s


class Dozer(hubbub.Robot):
    def on_turn(self, turn):
        return hubbub.Act(sleep_s=0.7, wake_on_message=True)


def test_a_sleeper_shows_how_long_it_asked_to_sleep(visit, store):
    page = visit(hubbub.report(store(robots=1, steps=2, robot=Dozer)))
    press(page, "ArrowRight")
    assert (clock_s(page), page.inner_text("td.slept")) == (0.7, "0.7 s, or until a message")


def test_messages_are_drawn_in_the_colours_of_their_fates(visit, row):
    page = visit(hubbub.report(row))
    assert (colours(page, "#arena"), colours(page, "#channel")) == ([BLUE], [BLUE, VERMILION, PURPLE])
    press(page, "ArrowRight", "ArrowRight")
    assert colours(page, "#arena") == [BLUE, VERMILION]
    press(page, "End", "ArrowLeft", "ArrowLeft")
    assert colours(page, "#arena") == [BLUE, PURPLE]


def test_the_page_gives_the_settings_and_the_command(visit, row):
    page = visit(hubbub.report(row))
    assert page.inner_text("#command") == json.loads((row / "summary.json").read_text())["command"]
    assert page.inner_text("#settings div:has(dt:text-is('radio.drops')) dd") == "[[0,2,1]]"


def test_markup_and_odd_bodies_stay_text(visit, odd, markup):
    page = visit(hubbub.report(odd))
    press(page, "n", "ArrowRight")
    assert "broken" not in page.title()
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    heard = page.inner_text("td.heard")
    for text in markup, r"b'\x00\xff'", "nan", "18446744073709551615", "{1: -inf, (2, 3): None}":
        assert text in heard
    assert (page.inner_text("td.did"), page.inner_text("td.paid")) == (markup, "2.5")
    assert markup in page.inner_text("td.sensed") and markup in page.inner_text("#learning")


def test_tables_and_curves_are_those_of_the_moment(visit, odd):
    page = visit(hubbub.report(odd))
    for version, reading in ("0", "0.25"), ("1", "0.25"), ("2", "0.75"):
        assert page.inner_text("#learning td:last-child") == version
        assert page.locator("#learning h3 .hint").first.inner_text() == reading
        press(page, "ArrowRight")


def test_robots_without_places_can_be_told_apart(visit, odd):
    page = visit(hubbub.report(odd))
    chosen = set()
    for point in (0.2, 0.5), (0.7, 0.1), (0.7, 0.9):
        click_at(page, "#arena", *point)
        chosen.add(page.input_value("#robot"))
    assert chosen == {"0", "1", "2"}


def test_a_thinned_replay_plays_from_the_first_turn_to_the_last(visit, store, monkeypatch):
    monkeypatch.setattr("hubbub.reports.replay.recording.CLIPS_BYTES", 400_000)
    page = visit(hubbub.report(store(robots=16, steps=1000)))
    assert "Thinned out" in page.inner_text(".note") and page.inner_text("#status") == "its turn at 0 s"
    click_at(page, "#scrubber", 0.5)
    assert clock_s(page) - float(page.inner_text("#status").split()[-2]) < 1
    press(page, "End")
    assert page.inner_text("#status") == "its turn at 999 s"


@pytest.mark.parametrize("share_kept", [0, 0.7])
def test_a_run_that_was_cut_short_plays(visit, row_copy, share_kept):
    (row_copy / "summary.json").unlink()
    trace = (row_copy / "trace.msgpack").read_bytes()
    header_bytes = trace.index(b"\xa6places") - 1
    (row_copy / "trace.msgpack").write_bytes(trace[: max(header_bytes, int(share_kept * len(trace)))])
    page = visit(hubbub.report(row_copy))
    press(page, "End", " ", "ArrowLeft")
    assert page.inner_text(".chip") == "partial" and "stops at" in page.inner_text(".note")


@pytest.mark.parametrize("scenario", SHIPPED)
def test_every_scenario_replays(visit, store, scenario):
    short = {
        "arena": {"steps": 40},
        "asrl": {"concepts": 2},
        "chatter": {"steps": 20},
        "school": {"robots": 2, "test_rounds": 1},
        "box-pushing": {"steps": 20, "test_poses": 1},
        "foraging": {"minutes": 2, "pucks": 1},
        "population": {"meet_s": 20, "max_s": 20, "test_s": 5},
    }
    folder = store(scenario, **short.get(scenario, {}))
    page = visit(hubbub.report(folder))
    first = picture(page, "#arena")
    click_at(page, "#scrubber", 0.5)
    press(page, "ArrowRight", "n")
    assert "its turn" in page.inner_text("#status")
    assert picture(page, "#arena") != first
    press(page, "End")
    for table in json.loads((folder / "summary.json").read_text())["tables"]:
        assert table["title"] in page.inner_text("#learning")


@pytest.mark.parametrize("arena_m", [1, 50], ids=["in place", "enlarged"])
def test_the_chosen_robots_rays_are_drawn_and_those_that_hit_stand_out(visit, store, arena_m):
    page = visit(hubbub.report(store("arena", positions=[[0.1, 0.2], [0.7, 0.5]], arena_m=arena_m, steps=2)))
    assert VERMILION in colours(page, "#arena") and "rays_m" in page.inner_text("td.sensed")
    press(page, "n")
    assert VERMILION not in colours(page, "#arena")


def test_rays_stay_where_they_were_cast_while_a_sleeper_drives_on(visit, store):
    class Sleeper(hubbub.Robot):
        def on_turn(self, turn):
            return hubbub.Act((0.3, 0), sleep_s=9)

    def hits():
        with Image.open(io.BytesIO(page.locator("#arena").screenshot())) as image:
            return image.convert("RGB").point(lambda level: 255 * (level < 2)).getchannel("B").getbbox()

    settings = {"positions": [[0.12, 0.5, 0]], "steps": 20, "radio.range_m": 0}
    page = visit(hubbub.report(store("arena", robot=Sleeper, **settings)))
    press(page, "Home")
    at_the_start = hits()
    press(page, "End")
    assert at_the_start and hits() == pytest.approx(at_the_start, abs=6) and clock_s(page) > 1.8


def test_a_study_shows_its_figures_and_keeps_names_as_text(visit, tmp_path, markup):
    variants = {markup: {"robots": 2}, r"$\frac{ 漢 <&": {"robots": 3}}
    hubbub.sweep("chatter", variants=variants, steps=3, runs=2, jobs=1, out=tmp_path)
    page = visit(hubbub.report(tmp_path))
    assert page.locator("img").evaluate_all("images => images.map((image) => image.naturalWidth > 0)") == [
        True
    ]
    assert page.locator("script").count() == 1 and markup in page.locator("table").first.inner_text()


def test_the_page_draws_the_floor_plan(visit, store, tmp_path):
    page = visit(hubbub.report(store(map=write_map(tmp_path, "... .#. ..."), steps=1, robots=1)))
    with Image.open(io.BytesIO(page.locator("#arena").screenshot())) as image:
        middle = image.convert("RGB").getpixel((image.width // 2, image.height // 2))
    assert middle == ImageColor.getrgb(WALL_COLOUR)
