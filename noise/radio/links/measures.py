"""What a receiver measures of a frame: how far away its sender is, in which direction, and how strong."""

from math import atan, atan2, cos, log1p, nan, pi, sqrt, tau

from hubbub.noise.chance import Chance, keyed_draw
from hubbub.noise.radio.air import FrameRow, LinkRow, Signal, State
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.settled import MEASURES
from hubbub.noise.radio.tables import Numbers


def retune_measures(state: State, settings: RadioSettings, chance: Chance) -> None:
    state.distance_noise_m, state.bearing_noise_rad = settings.distance_noise_m, settings.bearing_noise_rad
    state.rssi_noise_db = settings.rssi_noise_db
    for name in MEASURES:
        setattr(state, f"measures_{name}", name in settings.measures)
    for name in settings.measures:
        setattr(state, f"{name}_size_key", chance.about(name, 0).key)
        setattr(state, f"{name}_angle_key", chance.about(name, 1).key)


def measure(
    state: State, poses: Numbers, frame: FrameRow, link: LinkRow, rssi_dbm: float, signal: Signal
) -> None:
    sender, listener = frame.sender, link.listener
    signal.distance_m = signal.bearing_rad = signal.rssi_dbm = nan
    if frame.is_ack:  # which no robot sees
        return
    if state.measures_distance:
        error_m = _error(
            state.distance_noise_m, state.distance_size_key, state.distance_angle_key, frame, link
        )
        signal.distance_m = max(0.0, link.distance_m + error_m)
    if state.measures_bearing:
        east_m, north_m = poses[sender, 0] - poses[listener, 0], poses[sender, 1] - poses[listener, 1]
        turn_rad = _direction_rad(east_m, north_m) - poses[listener, 2]
        turn_rad += _error(
            state.bearing_noise_rad, state.bearing_size_key, state.bearing_angle_key, frame, link
        )
        signal.bearing_rad = _wrapped(turn_rad)
    if state.measures_rssi:
        error_db = _error(state.rssi_noise_db, state.rssi_size_key, state.rssi_angle_key, frame, link)
        signal.rssi_dbm = rssi_dbm + error_db


def _direction_rad(east_m: float, north_m: float) -> float:
    """`atan2`, give or take a whole turn, in half its time."""
    return atan(north_m / east_m) + pi * (east_m < 0) if east_m else atan2(north_m, 0.0)


def _wrapped(angle_rad: float) -> float:
    """Above -π, and up to π."""
    near_rad = angle_rad - tau * (angle_rad > pi) + tau * (angle_rad <= -pi)  # quicker than a remainder
    return near_rad if -pi < near_rad <= pi else pi - (pi - angle_rad) % tau


def _error(spread: float, size_key: int, angle_key: int, frame: FrameRow, link: LinkRow) -> float:
    """Gaussian, by Box and Muller."""
    if not spread:
        return 0.0
    size = keyed_draw(size_key, frame.sender, link.listener, frame.number)
    angle = keyed_draw(angle_key, frame.sender, link.listener, frame.number)
    return spread * sqrt(-2 * log1p(-size)) * cos(tau * angle)
