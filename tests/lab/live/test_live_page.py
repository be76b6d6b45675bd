"""The live page, in Chromium and Firefox."""

import pytest
from live_runs import live_run
from selenium.webdriver import Keys

ROW = "chatter", "positions=[[0,1],[1,1],[2,1]]", "speed_mps=0"


def clock_s(web):
    return float(web["#clock"].get_property("value"))


def test_a_teacher_steers_a_run_that_then_repeats_and_becomes_its_replay(web, tmp_path):
    with live_run(tmp_path, *ROW, "steps=1500", pace=10) as live:
        web.visit(live.address).until("'ready' in document.body.dataset")
        web.until(lambda: clock_s(web) > 3 and "from 1" in web.text("td.heard"))
        web["#play"].click()
        web.until("document.querySelector('#play').ariaLabel === 'Play'")
        reached_s = live.steer()["status"]["reachedS"]
        web["#forward"].click()
        web.until(lambda: clock_s(web) == reached_s)

        web.touch("#loss", (0.1, 0.5), (0.5, 0.5), held_s=0.4)  # news of the run comes meanwhile
        web.until(lambda: live.timeline)
        web["#range"].click()
        web.press("2.5", Keys.ENTER)
        web.touch("#jam", (0.5, 0.5))
        web.touch("#arena", (0.5, 0.5), (0.6, 0.5))
        web.until(lambda: web.texts("#barriers button") == ["jam ×"])
        web.press("p")
        for button in "#cut", "#crash":
            web[button].click()
        web.until(lambda: len(live.timeline) == 5)
        web.press(" ")
        web.until(lambda: "crashed" in web.text("#status") and "jammed" in web.text("#fates"))
        web["#barriers button"].click()
        web["#restart"].click()
        web.until(
            lambda: web.texts("#barriers button") == ["cut 2 ↔ 1 ×"] and "crashed" not in web.text("#status")
        )
        web["#other"].click()
        web.press("7")
        web["#cut"].click()
        web.until(lambda: "ids run from 0 to 2" in web.text("#complaint"))

        web["#clock"].click()
        web.press("2", Keys.ENTER)
        web.until(
            lambda: web.text("#status") == "its turn at 2 s" and web.value("location.hash") == "#t=2&robot=2"
        )
        assert not live.steer()["status"]["isPaused"]
        web.driver.refresh()
        web.until(lambda: web.value("'ready' in document.body.dataset") and clock_s(web) == 2)
        web["#now"].click()
        web.until(lambda: clock_s(web) > reached_s)
        summary = live.finish()
    web.until(lambda: web.value("'ready' in document.body.dataset") and web.text(".chip") == "finished")
    assert clock_s(web) == 1500 and live.repeated().digest == summary["digest"]
    loss, reach, jam, cut, crash, restart = live.timeline
    assert loss["radio"]["loss"] == pytest.approx(0.5, abs=0.03) and reach["radio"] == {"range_m": 2.5}
    assert (jam["jam"]["x_m"], jam["jam"]["y_m"]) == pytest.approx((1, 1), abs=0.02)
    assert 0.2 < jam["jam"]["radius_m"] < 1 and jam["until_s"] > jam["at_s"]
    assert (cut["cut"], crash["crash"], restart["restart"]) == ([2, 1], 2, 2)


def test_what_is_learned_shows_as_it_comes(web, tmp_path):
    with live_run(tmp_path, "asrl", "concepts=20", "radio.loss=0.9", pace=300) as live:
        web.visit(live.address).until("document.querySelector('#tables td')")
        assert "success rate" in web.text("#curves") and "Lexicon" in web.text("#tables")
        web.press("-")
        web.until(lambda: live.steer()["status"]["pace"] == 200)
    web.until(lambda: web.text(".chip") == "interrupted" or "no longer answers" in web.text("body"))
