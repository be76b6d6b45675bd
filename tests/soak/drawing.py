"""Random settings for any shipped scenario, drawn from their declarations."""

from dataclasses import fields
from importlib import import_module
from math import ceil, inf
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

from maps import write_map
from radio_cases import random_radio, random_timeline, random_walls, write_random_table

import hubbub
from hubbub.base.section import Section
from hubbub.noise.sensing import NoiseSettings
from hubbub.settings.catalogue import SHIPPED, find_world, settings_class
from hubbub.settings.plan import make_plan
from hubbub.settings.sections import flattened

# The settings that decide how long a run takes, with the most that each may be. They are always drawn.
SIZES = {
    "arena": {"steps": 40, "robots": 12},
    "asrl": {"max_iterations": 150, "robots": 6},
    "box-pushing": {"steps": 60, "test_poses": 2, "attempt_steps": 30},
    "chatter": {"steps": 40, "robots": 12},
    "foraging": {"minutes": 4, "test_minutes": 2, "robots": 6},
    "population": {"max_s": 30, "test_s": 5, "robots": 8},
    "school": {"max_iterations": 40, "test_rounds": 1, "robots": 4},
}
# Narrower ranges than those declared, for settings that can also make a run long.
RANGES = {
    "until_s": (0, 20),
    "listen_s": (0.05, 5),
    "arena_m": (3, 12),
    "meet_s": (0, 30),
    "round_s": (0.2, 5),
}
_MOST_TURNS = 10_000  # or ticks
_USUAL_TICK_S = 0.1
_UNDRAWN = {field.name for field in fields(hubbub.Settings)} - {"robots"}


def warm_up():
    """Load once what every case would."""
    for scenario in SHIPPED:
        hubbub.run(scenario, seed=0, transport="inline", **SIZES[scenario])
    for module in "broker.transport.processes", "reports.writing", "studies.sweeping":
        import_module(f"hubbub.{module}")


def draw_run(rng, scenario=None, carelessness=0.0):
    """A scenario and its settings. One that is refused is left out, or kept with chance `carelessness`."""
    scenario = scenario or rng.choice(sorted(SHIPPED))
    sizes, settings = SIZES[scenario], dict(SIZES[scenario])

    def offer(values):
        if is_refused(scenario, settings | values) <= (rng.random() < carelessness):
            settings.update(values)

    def shorten(times):
        for key in sorted(sizes.keys() - {"robots"}) if times > 1 else ():
            offer({key: ceil(settings[key] / times)})
        return times > 1

    for key, most in sizes.items():
        offer({key: rng.randint(1, most)})
    own = draw_section(rng, settings_class(find_world(scenario)[1]), rng.choice([0, 0.15, 0.5]))
    for key in rng.sample(sorted(own.keys() - sizes.keys()), len(own.keys() - sizes.keys())):
        offer({key: own[key]})
    if rng.random() < 0.15:
        offer({"map": random_map(rng)})
    table = None
    if not is_refused(scenario, settings):
        if scenario != "arena":  # whose steps are ticks
            shorten(_USUAL_TICK_S / settings.get("tick_s", _USUAL_TICK_S))
        calm = hubbub.run(scenario, seed=0, transport="inline", **settings)
        ticks = calm.sim_s / calm.settings.get("tick_s", inf)
        if shorten(max(calm.turns, ticks) / _MOST_TURNS):  # or it would pass for a hang
            calm = hubbub.run(scenario, seed=0, transport="inline", **settings)
        robots = calm.settings["robots"]
        table = write_random_table(rng, robots, Path(f"links-{rng.randrange(10**9)}.csv"))
        for event in random_timeline(rng, robots, min(calm.sim_s, 1e5), table):
            offer({"timeline": [*settings.get("timeline", []), event]})
    noises = {name: draw_section(rng, NoiseSettings, rng.choice([0, 0.5])) for name in ("sense", "reward")}
    noises = {f"{name}_noise": values for name, values in noises.items() if values}
    radio = random_radio(rng, table) | rng.choice([{}, {}, {}, {"preset": "802.15.4"}])
    clocks = rng.choice([{}, {}, {"drift_ppm": 1000}, {"drift_ppm": [50, -50], "offset_s": 3}])
    for key, value in flattened(
        {"radio": radio, "walls": random_walls(rng), "clocks": clocks} | noises
    ).items():
        offer({key: value} if value != {} else {})
    return scenario, settings


def random_map(rng):
    """Ten metres square, with a few walls and unknown pixels."""
    (folder := Path(f"map-{rng.randrange(10**9)}")).mkdir()
    rows = ("".join(rng.choices(".#?", [40, 1, 1], k=20)) for _ in range(20))
    return str(write_map(folder, " ".join(rows), resolution=0.5, origin=[0, 0, rng.choice([0, 0, 0.3])]))


def is_refused(scenario, settings):
    try:
        make_plan(scenario, settings).new_world()
    except hubbub.BadInput:
        return True
    return False


def draw_section(rng, kind, share):
    hints = get_type_hints(kind)
    return {
        field.name: draw_value(rng, hints[field.name], *_range(field), field.default_factory())
        for field in fields(kind)
        if field.name not in _UNDRAWN and not field.metadata["path"] and rng.random() < share
    }


def _range(field):
    rules = field.metadata
    least = (rules["least"] or 0) if rules["above"] is None else rules["above"] + 1e-3
    return RANGES.get(field.name, (least, 1000 if rules["most"] is None else rules["most"]))


def draw_value(rng, hint, least, most, default=None):
    """Often at an end of its range; otherwise near its default."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        options = [part for part in parts if part is not NoneType and get_origin(part) is not type]
        return draw_value(rng, rng.choice(options), least, most, default)
    if origin is Literal:
        return rng.choice([part for part in parts if part != "keyboard"])
    if origin in (list, tuple):
        parts = parts if origin is tuple else parts * rng.choice([1, 2, 2, 3])
        return [draw_value(rng, part, least, most) for part in parts]
    if isinstance(hint, type) and issubclass(hint, Section):
        return draw_section(rng, hint, rng.choice([0.3, 0.8]))
    if hint is str:
        return rng.choice(["spin", "straight", "left", "fast", "long", "all", "spin: good", "straight: bad"])
    if hint is bool:
        return rng.random() < 0.5
    near = min(most, 2 * (default or 0) + 4)
    if hint is int:
        least, near = ceil(least), int(near)
        return rng.choice([least, *(rng.randint(least, near) for _ in range(3))])
    assert hint is float, f"the soak cannot draw a {hint}"
    return rng.choice([least, most, *(round(rng.uniform(least, near), 3) for _ in range(3))])
