"""The simplest way to get about."""

AHEAD, _LEFT = (0.1, 0.0), (0.0, 1.43)  # speed_mps, turn_radps


def roam(rays_m: tuple[float, ...], ray_m: float) -> tuple[float, float]:
    """Drive straight, and turn left while the front third of the rays see anything."""
    side = len(rays_m) // 6 or 1
    return _LEFT if min(rays_m[:side] + rays_m[-side:]) < ray_m else AHEAD
