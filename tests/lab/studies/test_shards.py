"""Shards, and merging them."""

import shutil
from pathlib import Path

import pytest

import hubbub
from hubbub import BadInput
from hubbub.cli import main

FILES = "runs.csv", "study.json", "curves.msgpack"


@pytest.fixture
def shard(quick_sweep):
    def shard(part, out, runs=5, **settings):
        grid = {"pace": [1, 2], "mishap": ["none at all", "raise"]}
        return quick_sweep("race.py", grid, runs=runs, shard=part, out=out, **{"limit": 5} | settings)

    return shard


@pytest.mark.parametrize("count", [1, 3, 4, 23])
def test_merged_shards_are_the_unsharded_study_byte_for_byte_and_can_be_extended(shard, count):
    whole = shard(None, "whole")
    sizes = [len(shard((index, count), f"parts/{index}").rows) for index in reversed(range(count))]
    assert sum(sizes) == 20 and max(sizes) - min(sizes) <= 1
    assert str(hubbub.merge("parts", out="merged")) == str(whole)
    assert [Path("merged", name).read_bytes() for name in FILES] == [
        Path("whole", name).read_bytes() for name in FILES
    ]
    assert len(shard(None, "merged", runs=6).rows) == 24


def test_shards_can_be_merged_into_the_working_folder(shard, monkeypatch):
    shard("0/1", "part", runs=1)
    Path("merged").mkdir()
    monkeypatch.chdir("merged")
    assert len(hubbub.merge("../part", out=".").rows) == 4
    assert {path.name for path in Path().iterdir()} == set(FILES)


def test_columns_come_in_one_order_though_cells_give_different_metrics_and_fates(quick_sweep):
    variants = {"a": {}, "b": {"until_s": 9, "radio.muted": True}, "c": {"slots": [1, 1], "radio.delay_s": 9}}
    for part, out in (None, "whole"), ("1/2", "one"), ("0/2", "zero"):
        quick_sweep("asrl", variants=variants, max_iterations=5, runs=1, shard=part, out=out)
    assert main(["merge", "one", "zero", "--out", "merged"]) == 0
    assert [Path("merged", name).read_bytes() for name in FILES] == [
        Path("whole", name).read_bytes() for name in FILES
    ]


def test_a_replication_is_sharded_and_merged_study_by_study(capsys):
    words = ["replicate", "yanco", "B.9", "--runs", "1", "--jobs", "1"]
    for index in "01":
        assert main([*words, "--shard", f"{index}/2"]) == 0
    assert "This is shard 1/2" in capsys.readouterr().out
    merged = hubbub.merge(*Path("results").iterdir(), out="merged")
    assert {cell.runs for cell in merged.studies["B.9"].cells} == {1}


def test_shards_that_do_not_make_one_study_are_named_and_nothing_is_written(shard):
    for index in range(3):
        shard((index, 3), str(index))
    shard("1/4", "of-four")
    shard("1/3", "limit", limit=6)
    shard("1/3", "longer", runs=6)
    shard(None, "whole", runs=1)
    lines = [Path(name, "runs.csv").read_text().splitlines(True) for name in "01"]
    for name, kept in ("short", lines[1][:-2]), ("stray", [*lines[1], lines[0][1]]):
        shutil.copytree("1", name)
        Path(name, "runs.csv").write_text("".join(kept))
    Path("race.py").write_text(Path("race.py").read_text().replace("late = seed", "late = -seed"))
    shard("1/3", "edited")
    for second, why in [
        ("2", "2 and 2 overlap: both hold shard 2/3"),
        ("of-four", "of-four holds shard 1/4, but 0 holds shard 0/3"),
        ("limit", "limit does not match 0: it holds a study in which limit is 6"),
        ("longer", "4 cells and 24 runs, not 4 cells and 20 runs"),
        ("edited", r"edited does not match 0: it holds runs from before .* was changed"),
        ("whole", "whole holds a whole study"),
        ("short", r"short \(shard 1/3\) has 5 of its 7 runs"),
        ("stray", "overlaps another shard, with seed 0 of pace=1"),
        ("nowhere", "nowhere is no folder"),
    ]:
        with pytest.raises(BadInput, match=why):
            hubbub.merge("0", second, "2", out="merged")
    with pytest.raises(BadInput, match="2 shards are missing: 0/3, 2/3"):
        hubbub.merge("1", out="merged")
    with pytest.raises(BadInput, match="whole is not empty"):
        hubbub.merge("0", "1", "2", out="whole")
    assert not list(Path().glob("*merg*"))


def test_a_shard_resumes_but_its_folder_takes_no_other_and_no_more_runs(shard, capsys):
    shard("0/2", "out")
    shard("0/2", "out")
    assert "10 runs, 10 of them done already" in capsys.readouterr().err
    for part, runs, why in ("1/2", 5, "a folder of its own"), ("0/2", 6, "merge its shards first"):
        with pytest.raises(BadInput, match=why):
            shard(part, "out", runs)


@pytest.mark.parametrize(
    ("part", "why"), [("2/2", "counts from 0"), ("1", "must be I/N"), ("-1/2", "must be I/N")]
)
def test_a_shard_that_cannot_be_is_refused(shard, part, why):
    with pytest.raises(BadInput, match=why):
        shard(part, "out")
