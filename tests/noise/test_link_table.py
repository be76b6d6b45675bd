import gzip
import math
import random

import pytest

from hubbub.base.bad_input import BadInput
from hubbub.noise.radio.links import table_file
from hubbub.noise.radio.links.table import read_link_table

TIMED = "datetime,src,dst,channel,pdr\n"
DAY = "2018-01-11 00:00:"
CLEAN = f"datetime,src,dst,mean_rssi,pdr\n{DAY}00,0,1,-70.5,0.25\n{DAY}00,1,0,,1\n{DAY}07,0,1,-80.125,0.5\n"


@pytest.fixture
def read(tmp_path):
    def read(content, channel=None, robots=3):
        """Rows of seconds, src, dst, pdr and, if it is given, strength."""
        (tmp_path / "links.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_link_table(tmp_path / "links.csv", channel, robots)
        rows = zip(table.time_ns / 1e9, table.src, table.dst, table.pdr, table.rssi_dbm)
        return [row[:4] if math.isnan(row[4]) else row for row in rows]

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        "\ufeff" + CLEAN.upper().replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", " , ").replace("mean_rssi", "Mean RSSI"),
        CLEAN.replace("\n", ",café\n").encode("cp1252"),
        CLEAN.replace("\n", ',"a note of\ntwo lines"\n').replace('"a note of\ntwo lines"', "note", 1),
        "Links; measured; by us\n\n" + CLEAN.rstrip(),
        CLEAN.replace("0.25", "25%").replace(",0,1,", ",0.0,1.0,").replace("2018-01-11 00", "2018/1/11 0"),
        '{"start_date": "2018-01-11T00:00:00.0", "channels": [11]}\n' + CLEAN,
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved) == [(0, 0, 1, 0.25, -70.5), (0, 1, 0, 1), (7, 0, 1, 0.5, -80.125)]


def test_time_0_is_the_start_of_the_whole_trace_and_a_first_row_holds_from_then(read):
    text = f"{TIMED}{DAY}30,0,1,15,0.3\n{DAY}10,0,1,11,0.1\n{DAY}20,0,1,15,0.2\n"
    assert read(text, 15) == [(0, 0, 1, 0.2), (20, 0, 1, 0.3)]
    assert read(f'{{"start_date": "{DAY}05"}}\n{text}', 15) == [(0, 0, 1, 0.2), (25, 0, 1, 0.3)]
    assert read(f'{{"start_date": "{DAY}40"}}\n{text}', 15) == [(0, 0, 1, 0.3)]


def test_a_specific_row_beats_a_wildcard_of_its_time_but_not_a_later_one(read):
    text = f"{TIMED}{DAY}00,0,1,,0.9\n{DAY}00,,,11,0.5\n{DAY}09,0,,,0\n"
    assert read(text, robots=2) == [(0, 0, 1, 0.9), (0, 1, 0, 0.5), (9, 0, 1, 0)]


@pytest.mark.parametrize("seed", range(5))
def test_playing_the_table_gives_each_links_latest_row(read, seed):
    rng, ids = random.Random(seed), ["", 0, 1, 2, 3]
    rows = [(t, rng.choice(ids), rng.choice(ids), rng.choice(["", 11, 12]), rng.random()) for t in range(20)]
    lines = ["{}{:02},{},{},{},{}\n".format(DAY, *row) for row in rng.sample(rows, len(rows))]
    table = read(TIMED + "".join(lines), 11, robots=4)
    assert table == sorted(table)
    for now in range(20):
        expected = {}
        for time, src, dst, channel, pdr in rows:
            for link in [(a, b) for a in range(4) for b in range(4) if a != b and channel != 12]:
                if src in ("", link[0]) and dst in ("", link[1]) and (time <= now or link not in expected):
                    expected[link] = pdr
        assert {(src, dst): pdr for time, src, dst, pdr in table if time <= now} == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("src,dst,pdr\n0,1,1\n0,3,1\n49,0,1", "line 3: there is no robot 3, .* needs robots=50"),
        ("src,dst,pdr\n\n0,1,85", "line 3: pdr is '85', .* For 85%, write 0.85"),
        ("src,dst,pdr\n0,1,nan", "line 2: pdr is 'nan'"),
        ("src,dst,pdr\n0,1,", "line 2: pdr is empty"),
        ("src,dst,pdr\n-1,1,1", "line 2: src is '-1'"),
        ("src,dst,pdr\n0,1,0,5", "line 2: it has 4 values, but the header has 3"),
        ("src,dst,pdr\n0,1", "line 2: it has 2 values"),
        ("src;dst;pdr\n0;1,000;1", "line 2: dst is '1,000', which may be a fraction or have a thousands"),
        ("src,dst,pdr\n0,1,1\n0,1,0.5", "line 3: the link from 0 to 1 has other values .* in line 2"),
        ("src,dst,pdr\n0,,1\n,1,0.5", "line 3: the link from 0 to 1 has other values .* in line 2"),
        ("src,dst,pdr,PDR\n0,1,1,1", "line 1: two columns are named pdr"),
        ('src,dst,pdr,note\n0,1,1,"by the door\n1,0,1,', "line 2: a quotation mark is never closed"),
        ("src,dst,pdr\n", "line 1: no links"),
        ("from,to,pdr\n0,1,1", "line 1: no header"),
        ("src,dst,pdr\n0,1,1".encode("utf-16"), "line 1: .* UTF-8"),
        (f"{TIMED}{DAY}00,0,1,11,1\n{DAY}00,0,1,12,1", "line 3: .* radio.channel to one of 11, 12"),
        (f"{TIMED}01/02/2018 10:00,0,1,11,1", "line 2: datetime .* year first"),
        (f"{TIMED}2018-13-01,0,1,11,1", "line 2: datetime .* is not a time"),
        (f"{TIMED}{DAY}00,0,1,11,1\n{DAY}01Z,0,1,11,1", "line 3: datetime .* has a time zone"),
        ('{"start_date": \n' + CLEAN, "line 1: .* JSON"),
        pytest.param("src,dst,pdr\n" + "," * 70_000, "line 2: it is longer than the limit", id="long"),
    ],
)
def test_a_fault_is_refused_with_its_file_and_line(read, content, words):
    with pytest.raises(BadInput, match="links.csv, " + words):
        read(content)


def test_a_channel_that_the_file_lacks_is_refused(read):
    with pytest.raises(BadInput, match=r"no row for channel 12\. Set radio\.channel to one of 11"):
        read(f"{TIMED}{DAY}00,0,1,11,1", channel=12)


def test_a_file_that_is_cut_off_or_would_grow_too_large_is_refused(read, monkeypatch):
    with pytest.raises(BadInput, match="damaged gzip"):
        read(gzip.compress(CLEAN.encode())[:-9])
    with pytest.raises(BadInput, match=r"line 2: .* limit of 5,000,000 rows"):
        read("src,dst,pdr\n,,1", robots=100_000)
    with pytest.raises(BadInput, match="limit of 5,000,000 rows"):
        read(gzip.compress(b"\n" * 5_000_001, 1))
    monkeypatch.setattr(table_file, "MAX_BYTES", 2**20)
    with pytest.raises(BadInput, match="limit of 1 MiB"):
        read(gzip.compress(bytes(2**20)) * 1000)


def test_a_file_that_is_edited_is_read_anew(read):
    assert read("src,dst,pdr\n0,1,0.2") == [(0, 0, 1, 0.2)]
    assert read("src,dst,pdr\n0,1,0.7") == [(0, 0, 1, 0.7)]
