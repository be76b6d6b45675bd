import hubbub
from hubbub.broker.trace_reader import Places, TraceReader, Turns


def test_the_picture_marks_exactly_the_robots_that_carry_a_puck(tmp_path):
    hubbub.run("foraging", policy="greedy", pucks=4, seed=1, transport="inline", out=tmp_path)
    reader = TraceReader(tmp_path / "trace.msgpack")
    have_puck, seen = reader.header.sense_names.index("have_puck"), set()
    for record in reader:
        if isinstance(record, Places):
            marked = record.marked
        elif isinstance(record, Turns):
            seen |= {
                (senses[have_puck], robot in marked) for robot, senses in zip(record.robots, record.senses)
            }
    assert seen == {(0, False), (1, True)}
