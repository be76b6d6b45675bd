"""Whom one frame reaches over its sender's links, and how strongly."""

from math import exp, isnan, log

from hubbub.noise.chance import keyed_draw
from hubbub.noise.radio.air import NONE, Air, FrameRow, LinkRow, State, add_pair
from hubbub.noise.radio.fates import CUT, DELIVERED, OUT_OF_RANGE
from hubbub.noise.radio.links.fading import carries, fade_db
from hubbub.noise.radio.links.measures import measure

_UNKNOWN_ABOVE_DB = 30  # a table without strengths has links that are all alike, and good
_EXTREME_DBM = 2000.0  # so that a power, and a sum of them, fits a float


def add_listeners(air: Air, frame: FrameRow) -> None:
    """Give a frame its pairs, for which there must be room."""
    state, station = air.state[0], air.stations[frame.sender]
    frame.first, frame.move = state.pairs, state.moves
    is_sure, has_signals = not (state.weighs or state.shadowing_db), state.has_signals
    only = NONE if state.takes_time else frame.to  # without airtime, a frame means nothing to the others
    lacks_addressee = frame.to != NONE
    for at in range(station.first_link, station.first_link + station.links):
        link = air.links[at]
        if (only == NONE or link.listener == only) and (is_sure or carries_over(state, frame, link)):
            if has_signals:
                signal, rssi_dbm = air.signals[state.pairs], _strength_dbm(state, frame, link)
                signal.pdr, signal.power_mw = link.pdr, _power_mw(state, rssi_dbm) if state.weighs else 0.0
                measure(state, air.poses, frame, link, rssi_dbm, signal)
            add_pair(state, air.pairs, link.listener, CUT if link.is_cut else DELIVERED)
            lacks_addressee = lacks_addressee and link.listener != frame.to
    if lacks_addressee:
        add_pair(state, air.pairs, frame.to, OUT_OF_RANGE)
    frame.count = state.pairs - frame.first


def carries_over(state: State, frame: FrameRow, link: LinkRow) -> bool:
    """Whether the frame is strong enough at the link's other end. The link may still be cut."""
    if state.shadowing_db and not carries(state, link.distance_m, _drawn(state, frame, link)):
        return False
    return not (state.weighs and _strength_dbm(state, frame, link) < state.least_dbm)


def is_neighbour(state: State, link: LinkRow) -> bool:
    """Whether frames would get over a link if the edge were hard, and nothing faded."""
    return not (link.is_cut or link.rssi_dbm < state.sure_dbm or link.distance_m > state.reach_m)


def milliwatts(dbm: float) -> float:
    return exp(min(max(dbm, -_EXTREME_DBM), _EXTREME_DBM) * (log(10) / 10))


def _strength_dbm(state: State, frame: FrameRow, link: LinkRow) -> float:
    if state.weighs and state.shadowing_db:
        return link.rssi_dbm + fade_db(state, _drawn(state, frame, link))
    return link.rssi_dbm


def _power_mw(state: State, rssi_dbm: float) -> float:
    return milliwatts(state.sensitivity_dbm + _UNKNOWN_ABOVE_DB if isnan(rssi_dbm) else rssi_dbm)


def _drawn(state: State, frame: FrameRow, link: LinkRow) -> float:
    return keyed_draw(state.fading_key, frame.sender, link.listener, frame.number)
