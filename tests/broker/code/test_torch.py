"""Runs wherever torch is installed. hubbub does not need it."""

import pytest
from saying import python, robot, total, totals, write

pytest.importorskip("torch")

LAYER = """
    import torch
    torch.set_num_threads({threads})
    NET = torch.nn.Linear(256, 256)
    NET(torch.ones(256, 256))
"""


@pytest.mark.parametrize("threads", [1, 2])
def test_a_layer_made_on_import_is_the_same_everywhere_and_each_robot_has_its_own_draws(sweep, threads):
    does = "100 ** self.id * int(1e4 * NET(torch.rand(256, 256)).abs().mean().item() % 100)"
    write("bot.py", robot(f"0 if turn.time_s else {does}", top=LAYER.format(threads=threads)))
    found = [total("process", seed, robot="bot.py") for seed in (0, 1)]
    assert found == totals(sweep(robot="bot.py"))
    assert len({each // 100**place % 100 for each in found for place in range(3)}) > 3


def test_a_scripts_network_is_known_by_its_weights():
    script = robot(
        "NET(torch.ones(1)).item()",
        top="import sys, torch\nNET = torch.nn.Linear(1, 1, False)\nNET.weight.data[:] = int(sys.argv[1])",
    )
    script += "study = hubbub.sweep('tally.py', robots=3, robot=Bot, runs=int(sys.argv[2]), jobs=1)\n"
    write("script.py", script + "print([row['total'] for row in study.rows])")
    assert python("script.py", "1", "1")[0] == "[6.0]"
    assert python("script.py", "2", "2")[0] == "[12.0, 12.0]"
    rows, said = python("script.py", "1", "2")
    assert rows == "[6.0, 6.0]" and "1 of them done already" in said
