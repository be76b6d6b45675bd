"""One torch network drives a whole swarm, in one call a tick. It needs `pip install torch`.

Its weights are random, unless `brief.weights` names a file that holds its `state_dict`.

hubbub run arena robots=1000 steps=20 robot=examples/network.py --transport inline
"""

import torch
from torch import nn

import hubbub
from hubbub import Acts, ArrayRobot, Turns

RAYS, WORD, HIDDEN = 24, 4, 64
TOP_SPEEDS = torch.tensor([0.2, 2.0])  # speed_mps, turn_radps


def new_network() -> nn.Module:
    """From the rays and the mean of the words heard, to the wheels and a word."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)  # every object must have the same weights, whichever robots it stands for
        hidden = nn.Linear(RAYS + WORD, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()
        return nn.Sequential(*hidden, nn.Linear(HIDDEN, 2 + WORD), nn.Tanh())


class Networked(ArrayRobot):
    body_width = WORD

    def __init__(self) -> None:
        self.network = new_network().requires_grad_(False)
        if "weights" in self.brief:
            self.network.load_state_dict(torch.load(self.brief["weights"], weights_only=True))

    def on_turns(self, turns: Turns) -> Acts:
        rows, words = torch.from_numpy(turns.heard.row), torch.from_numpy(turns.heard.body).float()
        sums = torch.zeros(len(turns.rows), WORD).index_add_(0, rows, words.nan_to_num(0, 0, 0).clamp(-1, 1))
        means = sums / rows.bincount(minlength=len(sums)).clamp(min=1)[:, None]
        nearness = 1 - torch.from_numpy(turns.senses["rays_m"]).float() / self.brief["ray_m"]
        outputs = self.network(torch.cat([nearness.nan_to_num(0), means], dim=1))
        return Acts(do=outputs[:, :2] * TOP_SPEEDS, say=outputs[:, 2:])


if __name__ == "__main__":
    result = hubbub.run("arena", robots=1000, steps=20, robot=Networked, seed=1, transport="inline")
    print(f"{result.turns:,} turns in {result.wall['run_s']:.1f} s")
