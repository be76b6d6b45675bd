import struct
import tracemalloc

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hubbub
from hubbub.base.bad_input import BadInput
from hubbub.broker.trace_reader import Crash, End, Frames, Places, Restart, TraceReader, Turns

quick = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Three robots in a row, of which the ends are out of each other's range."""
    folder = tmp_path_factory.mktemp("run")
    result = hubbub.run(
        "chatter",
        positions=[[0, 0], [1, 0], [2, 0]],
        speed_mps=0,
        steps=5,
        timeline=[{"at_s": 1.5, "until_s": 3.5, "crash": 2}],
        seed=0,
        transport="inline",
        out=folder,
    )
    return result, (folder / "trace.msgpack").read_bytes()


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    path = tmp_path_factory.mktemp("edited") / "trace.msgpack"

    def reader(data):
        path.write_bytes(data)
        return TraceReader(path)

    return reader


def header_of(data, **changes):
    unpacker = msgpack.Unpacker()
    unpacker.feed(data)
    return msgpack.packb(unpacker.unpack() | changes)


def test_a_trace_reads_back_as_the_run_that_wrote_it(stored, reader):
    result, data = stored
    trace = reader(data)
    records = list(trace)
    turns = [record for record in records if isinstance(record, Turns)]
    frames = [frame for record in records if isinstance(record, Frames) for frame in record.frames]
    assert [len(batch.robots) for batch in turns] == [3, 3, 2, 2, 3]
    assert [len(batch.acts) for batch in turns] == [3, 3, 2, 2, 3]
    assert [frame.listeners for frame in frames[:3]] == [(1,), (0, 2), (1,)]
    assert [record.places.tolist() for record in records if isinstance(record, Places)] == [
        [[0, 0], [1, 0], [2, 0]]
    ]
    assert [record for record in records if isinstance(record, Crash)] == [
        Crash(1_500_000_000, 2),
        Restart(3_500_000_000, 2),
    ]
    assert records[-1] == End(5 * 10**9, "finished")
    assert (trace.digest, trace.header.command, trace.offset) == (result.digest, result.command, len(data))


def test_a_trace_cut_at_any_byte_reads_up_to_the_cut(stored, reader):
    _, data = stored
    whole, counts = list(reader(data)), []
    for length in range(len(header_of(data)), len(data)):
        trace = reader(data[:length])
        records = list(trace)
        assert trace.outcome is None
        if records and isinstance(records[-1], Turns) and records[-1].acts is None:
            records[-1].acts = whole[len(records) - 1].acts
        assert records == whole[: len(records)]
        counts.append(len(records))
    assert counts == sorted(counts) and set(counts) == set(range(len(whole)))


@quick
@given(
    st.lists(
        st.tuples(st.integers(0, 4000), st.integers(0, 3), st.binary(max_size=4)), min_size=1, max_size=4
    )
)
def test_any_damage_gives_records_or_bad_input(stored, reader, edits):
    data = bytearray(stored[1])
    for place, length, replacement in edits:
        start = -place % len(data)
        data[start : start + length] = replacement
    try:
        trace = reader(data)
        records = list(trace)
    except BadInput as error:
        assert "trace.msgpack" in str(error)
    else:
        assert all(
            0 <= robot < trace.robots for each in records if isinstance(each, Turns) for robot in each.robots
        )


# As docs/files.md gives it: frame 5 of robot 0, a broadcast of 8 bits that one robot got.
ROW = struct.pack("<6q5iB??x", 5, 10, 20, 30, 0, -1, 0, -1, 8, 1, 0, 6, False, False)


def columns(rows, listeners=(2,), bodies=("hello",), measured=()):
    packed_listeners = struct.pack(f"<{len(listeners)}i", *listeners)
    return ["frame_columns", rows, packed_listeners, b"", bodies, None, measured, b"", None, None]


def test_columns_read_as_frames(stored, reader):
    (record,) = reader(header_of(stored[1]) + msgpack.packb(columns(ROW)))
    (frame,) = record.frames
    assert (frame.sender, frame.number, frame.body, frame.bits, frame.to) == (0, 5, "hello", 8, None)
    assert (frame.said_ns, frame.start_ns, frame.end_ns) == (10, 20, 30)
    assert (frame.fate(1), frame.fate(2)) == ("out_of_range", "delivered")


@pytest.mark.parametrize(
    "record",
    [
        ["turns", 0, [3], [None], [0.0]],
        ["turns", 0, [0, 1], [None], [0.0]],
        ["turns", -1, [0], [None], [0.0]],
        ["acts", [[None, [], []]]],
        ["frames", [[0, 0, None, 0, 0, 0, [7]]]],
        ["frames", [[0, 0, None, 0, 0, 0, [], {-1: "lost"}]]],
        columns(ROW[:-1]),
        columns(ROW, listeners=[]),
        columns(ROW, listeners=[7]),
        columns(ROW, listeners=[1, 2]),
        columns(ROW, bodies=[]),
        columns(ROW, measured=["distance"]),
        ["places", 0, bytes(8), None],
        ["crash", 0, 3],
        ["gossip", 0],
        {"turns": 1},
    ],
    ids=lambda record: str(record)[:70],
)
def test_a_record_that_does_not_fit_is_refused_with_its_place(stored, reader, record):
    header = header_of(stored[1])
    with pytest.raises(BadInput, match=f"damaged after byte {len(header):,}"):
        list(reader(header + msgpack.packb(record)))


@pytest.mark.parametrize(
    "data", [b"", b"seed = 1\n", b"\xc1", b"\x91" * 5000, msgpack.packb({"format": "x"})], ids=len
)
def test_another_kind_of_file_is_refused(reader, data):
    with pytest.raises(BadInput, match="does not begin as a hubbub trace"):
        reader(data)


def test_a_newer_format_is_refused(stored, reader):
    with pytest.raises(BadInput, match=r"format version 3.*Upgrade"):
        reader(header_of(stored[1], version=3, settings="of a shape yet unknown"))


def test_a_record_that_never_ends_is_a_cut_and_takes_no_memory(stored, reader):
    trace = reader(header_of(stored[1]) + b"\xdd\x7f\xff\xff\xff" + bytes(2**24))
    tracemalloc.start()
    try:
        assert (list(trace), trace.outcome) == ([], None)
        assert tracemalloc.get_traced_memory()[1] < 3e6
    finally:
        tracemalloc.stop()


def test_times_that_were_stored_as_floats_are_read(stored, reader):
    records = ["turns", 1e9, [0], [None], [0.0]], ["frames", [[0, 0, None, 1e9, 1e9, 1e9]]]
    turns, frames = reader(header_of(stored[1]) + b"".join(map(msgpack.packb, records)))
    assert repr((turns.now_ns, frames.frames[0].end_ns)) == "(1000000000, 1000000000)"


def test_memory_does_not_grow_with_the_trace(stored, reader):
    batch = msgpack.packb(["turns", 0, [0], ["x" * 10_000], [0.0]]) + msgpack.packb(["acts", [[0, [], []]]])
    trace = reader(header_of(stored[1]) + batch * 3000)
    tracemalloc.start()
    try:
        assert sum(1 for _ in trace) == 3000
        assert tracemalloc.get_traced_memory()[1] < 3e6  # a tenth of the file
    finally:
        tracemalloc.stop()
