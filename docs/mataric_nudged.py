"""Moves each parameter of ours a quarter down and up, and writes the headlines' tables in mataric-nudged.md.

    python docs/mataric_nudged.py FOLDER

The same call resumes.
"""

import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from tabulate import tabulate

import hubbub
from hubbub.settings.plan import make_plan
from hubbub.settings.sections import flattened
from hubbub.studies.results.stored import Cell

PAGE = Path(__file__).parent / "mataric-nudged.md"
SHARES = (0.75, 1.25)
UNMOVED = "none"


class Headline(NamedTuple):
    metric: str
    runs: int
    settings: dict[str, Any]
    parameters: str = ""  # besides those of its scenario


PARAMETERS = {
    "box-pushing": """
        box_length_m box_depth_m strength sector_deg light_m light_within_deg goal_m attempt_steps start_gap_m
        start_turn_deg stride_m slant_deg speed_noise heading_noise_deg listen_s tick_s body.radius_m
        body.top_speed_mps body.top_turn_radps body.grip body.ray_m body.whisker_m body.whiskers_rad
        body.ray_noise_m body.light_noise""",
    "foraging": """
        arena_m home_m patch_m patch_pucks radio.range_m puck_payoff second_cost first_tries tip_life_s crowd
        search_s listen_s pickup_s drop_s send_s wander_m meet_m lane_m avoid_m reaction_s escape_s patience_s
        meeting_s tick_s body.radius_m body.top_speed_mps body.top_turn_radps body.rays body.ray_m
        body.puck_m""",
}
TABLE, MODEL = "steps turn_reward untried", "turn_reward likeness optimism prior_variance"
HEADLINES = {
    "foraging": {
        "learned": Headline("learned", 30, {"pucks": 0}),
        "useless tips pass": Headline("sharing", 10, {"pucks": 0, "placebo": "tips"}),
        "time saved by 100": Headline("collection_s", 3, {"robots": 100}),
    },
    "box-pushing": {
        "pooled": Headline("learned", 10, {}, TABLE),
        "own sensing": Headline("learned", 5, {"sensing": "own"}, TABLE),
        "model": Headline("learned", 20, {"learner": "model", "steps": 40}, MODEL),
        "eight, scripted": Headline("delivered", 1, {"robots": 8, "policy": "scripted"}),
        "four": Headline("learned", 4, {"robots": 4}, TABLE),
    },
}


def moved(value: Any, share: float) -> Any:
    if isinstance(value, list):
        return [moved(each, share) for each in value]
    return int(value * share + 0.5) if isinstance(value, int) else round(value * share, 6)


def variants(scenario: str, headline: Headline) -> dict[str, dict[str, Any]]:
    """Without those that are refused, or that round to the default."""
    usual, found = flattened(make_plan(scenario, headline.settings).values), {UNMOVED: {}}
    for name in f"{PARAMETERS[scenario]} {headline.parameters}".split():
        for share in SHARES:
            change = {name: moved(usual[name], share)}
            try:
                make_plan(scenario, headline.settings | change).new_world()
            except hubbub.BadInput:
                continue
            if change[name] != usual[name]:
                found[f"{name} {share}"] = change
    return found


def figures(scenario: str, headline: Headline, folder: Path) -> dict[str, str]:
    """By variant."""

    def cells(out: Path, **more: Any) -> list[Cell]:
        settings = headline.settings | more
        study = hubbub.sweep(
            scenario, variants=variants(scenario, headline), runs=headline.runs, out=out, **settings
        )
        return study.cells

    own, metric = cells(folder), headline.metric
    if metric == "collection_s":
        shares = [
            1 - each.values(metric).mean() / greedy.values(metric).mean()
            for each, greedy in zip(own, cells(folder.with_suffix(".greedy"), policy="greedy"))
        ]
        texts = [f"{share:.0%}" for share in shares]
    elif metric == "delivered":
        texts = [f"{cell.values(metric).mean():.0%}" for cell in own]
    else:
        texts = [f"{cell.values(metric).sum():.0f}" for cell in own]
    lost = [cell.runs - cell.outcomes["finished"] for cell in own]
    return {
        cell.variant: text + (f" ({count} unfinished)" if count else "")
        for cell, text, count in zip(own, texts, lost)
    }


def table(scenario: str, folder: Path) -> str:
    columns = {}
    for name, headline in HEADLINES[scenario].items():
        heading = name if headline.metric in ("collection_s", "delivered") else f"{name}, of {headline.runs}"
        columns[heading] = figures(scenario, headline, folder / "-".join(re.findall(r"\w+", name)))
    names = dict.fromkeys(
        variant.split()[0] for column in columns.values() for variant in column if variant != UNMOVED
    )
    rows = [[UNMOVED, *(column[UNMOVED] for column in columns.values())]]
    for name in names:
        pairs = ([column.get(f"{name} {share}", "–") for share in SHARES] for column in columns.values())
        rows.append([f"`{name}`", *("" if pair == ["–", "–"] else " / ".join(pair) for pair in pairs)])
    return tabulate(rows, ["Moved", *columns], "github", disable_numparse=True)


if __name__ == "__main__":
    for scenario in HEADLINES:
        text = table(scenario, Path(sys.argv[1]))
        before, after = PAGE.read_text(encoding="utf-8").split(f"## `{scenario}`\n")
        rest = "".join(after.partition("\n## ")[1:])
        PAGE.write_text(f"{before}## `{scenario}`\n\n{text}\n{rest}", encoding="utf-8")
