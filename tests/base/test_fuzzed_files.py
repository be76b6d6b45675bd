"""A map or a link table with random damage is read, or refused with a reason."""

import gzip
import random
from collections import Counter

import pytest
from maps import write_map
from PIL import Image

import hubbub

ROUNDS = 80
ODD = [
    b"",
    b"-",
    b"nan",
    b"1e999",
    b"9" * 30,
    b"\x00",
    b"\xff",
    b'"',
    b"\n",
    b",",
    b";",
    b"[",
    b"{",
    b"%",
    b": ",
    b"*a",
]
TABLE = b"""{"start_date": "2018-01-11 16:32:22", "node_count": 3}
datetime,src,dst,channel,mean_rssi,pdr
2018-01-11 16:32:22,0,1,11,-69.9,0.95
2018-01-11 16:32:23,1,0,11,-80.1,60%
2018-01-11T16:32:24,2,,11,,1
"""


def damaged(rng, data):
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.randrange(len(data) + 1)
        part = rng.choice([rng.choice(ODD), rng.randbytes(1), str(rng.randrange(300)).encode()])
        data = data[:at] + part + data[at + rng.choice([0, 1, 1, 4, 1000]) :]
    return data


def endings(path, whole, pack=bytes, **settings):
    rng, counts = random.Random(path.name), Counter()
    for _ in range(ROUNDS):
        path.write_bytes(data := pack(damaged(rng, whole)))
        print(data)
        try:
            counts[
                hubbub.run("chatter", robots=3, steps=3, seed=0, transport="inline", **settings).outcome
            ] += 1
        except hubbub.BadInput as error:
            assert len(str(error)) < 1000
            counts["refused"] += 1
    return set(counts)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name", ["map.yaml", "map.pgm", "map.png", "map.bmp", "map.tiff", "map.jpg", "map.gif"]
)
def test_maps(name, tmp_path):
    image = "map.pgm" if name == "map.yaml" else name
    yaml = write_map(tmp_path, "....# ..?.. ..... .#...", image=image)
    with Image.open(tmp_path / "map.pgm") as pixels:
        pixels.copy().save(tmp_path / image)
    assert endings(tmp_path / name, (tmp_path / name).read_bytes(), map=str(yaml)) == {"finished", "refused"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "whole", "pack"),
    [
        ("links.csv", TABLE, bytes),
        ("links.k7.gz", TABLE, gzip.compress),
        ("torn.gz", gzip.compress(TABLE, mtime=0), bytes),
    ],
    ids=["plain", "zipped", "torn"],
)
def test_link_tables(name, whole, pack, tmp_path):
    path = tmp_path / name
    assert endings(path, whole, pack, radio={"links": str(path)}) == {"finished", "refused"}
