"""The energy that robots spend on sending and hearing.

A frame is paid for when it starts. A robot that cannot pay for all of it is flat from then on.
"""

from math import inf

from hubbub.base.time import NS_PER_S
from hubbub.noise.radio.air import Air, FrameRow, State, Station
from hubbub.noise.radio.fates import DELIVERED, FLAT_BATTERY
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.store import Store

_ROUNDING = 1 + 1e-9  # must not cost a battery its last frame


def retune_batteries(state: State, settings: RadioSettings) -> None:
    state.tx_w, state.rx_w = settings.tx_w, settings.rx_w
    state.battery_j = inf if settings.battery_j is None else settings.battery_j
    state.uses_energy |= bool(settings.tx_w or settings.rx_w)


def recharge(store: Store) -> None:
    for name in "is_flat", "used_j", "paid_until_ns":
        store.stations.array[name] = 0


def pay_to_send(state: State, station: Station, frame: FrameRow) -> bool:
    """Tells whether the sender can."""
    not_heard_ns = max(0, min(station.paid_until_ns, frame.end_ns) - frame.start_ns)  # now that it is deaf
    if not _pay(state, station, state.tx_w * (frame.end_ns - frame.start_ns) - state.rx_w * not_heard_ns):
        return False
    station.paid_until_ns = max(frame.end_ns, station.paid_until_ns)
    return True


def pay_to_hear(air: Air, frame: FrameRow) -> None:
    """A radio pays once for hearing frames that overlap."""
    state = air.state[0]
    for at in range(frame.first, frame.first + frame.count):
        pair = air.pairs[at]
        station = air.stations[pair.listener]
        if pair.fate == DELIVERED and not station.is_crashed:
            unpaid_ns = max(0, frame.end_ns - max(frame.start_ns, station.paid_until_ns))
            if not _pay(state, station, state.rx_w * unpaid_ns):
                pair.fate = FLAT_BATTERY
            elif unpaid_ns:
                station.paid_until_ns = frame.end_ns


def _pay(state: State, station: Station, cost_nj: float) -> bool:
    cost_j = cost_nj / NS_PER_S
    if station.is_flat or station.used_j + cost_j > state.battery_j * _ROUNDING:
        station.is_flat = True
        return False
    station.used_j += cost_j
    state.energy_j += cost_j
    return True
