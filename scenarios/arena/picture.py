"""The floor and its things, as shapes for the replay. The replay draws walls and robots by itself."""

from hubbub.broker.record.picture import Circle, Rectangle, Shape, Tint
from hubbub.scenarios.arena.physics.nearby import Array
from hubbub.scenarios.arena.settings import ArenaSettings
from hubbub.scenarios.positions import map_of

_PATCH_TINTS: tuple[Tint, ...] = ("blue", "purple", "red", "grey")
_PUCK_RADII, _LIGHT_RADII = 0.45, 1.2  # in robots' radii


def shapes(settings: ArenaSettings, patches: Array, pucks: Array, boxes: Array, lights: Array) -> list[Shape]:
    side_m, radius_m = settings.arena_m, settings.body.radius_m
    drawn: list[Shape] = []
    if not map_of(settings):
        drawn.append(Rectangle(side_m / 2, side_m / 2, side_m, side_m, tint="floor"))
    tints: dict[float, Tint] = {0: "floor"}  # by shade
    for x_m, y_m, shade, half_width_m, half_height_m, is_round, is_home in patches.tolist():
        tint = tints.setdefault(shade, _PATCH_TINTS[(len(tints) - 1) % len(_PATCH_TINTS)])
        looks: tuple[Tint, str] = ("green", "home") if is_home else (tint, "")
        if is_round:
            drawn.append(Circle(x_m, y_m, half_width_m, *looks))
        else:
            drawn.append(Rectangle(x_m, y_m, 2 * half_width_m, 2 * half_height_m, 0.0, *looks))
    drawn += [Circle(x_m, y_m, _PUCK_RADII * radius_m, "orange") for x_m, y_m in pucks[:, :2].tolist()]
    for box, (x_m, y_m, angle_rad) in zip(settings.boxes, boxes.tolist()):
        drawn.append(Rectangle(x_m, y_m, box.length_m, box.depth_m, angle_rad, "grey"))
    for x_m, y_m, brightness in lights.tolist():
        drawn.append(Circle(x_m, y_m, _LIGHT_RADII * radius_m, "yellow" if brightness else "grey"))
    return drawn
