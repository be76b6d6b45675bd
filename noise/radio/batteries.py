"""The energy that robots spend on sending and hearing."""

from math import inf

from hubbub.base.time import NS_PER_S
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.settings import RadioSettings

FLAT = "flat_battery"
_ROUNDING = 1 + 1e-9  # must not cost a battery its last frame


class Batteries:
    """A frame is paid for when it starts. A robot that cannot pay for all of it is flat from then on."""

    def __init__(self, robots: int) -> None:
        self.total_j = 0.0
        self.are_used = False  # whether frames have ever cost anything
        self.crashed: set[int] = set()  # robots whose radios are off
        self._robots = robots
        self.recharge()

    def retune(self, settings: RadioSettings) -> None:
        self._tx_w, self._rx_w = settings.tx_w, settings.rx_w
        self._battery_j = inf if settings.battery_j is None else settings.battery_j
        self.are_used |= bool(settings.tx_w or settings.rx_w)

    def recharge(self) -> None:
        self.flat: set[int] = set()
        self._used_j = [0.0] * self._robots
        self.clear_the_air()

    def clear_the_air(self) -> None:
        """The frames on the air are gone, and what they cost is not given back."""
        self._busy_until_ns = [0] * self._robots

    def pay_for(self, frame: Frame) -> bool:
        """Tells whether the sender can. A radio pays once for hearing frames that overlap."""
        sender, start_ns, end_ns = frame.sender, frame.start_ns, frame.end_ns
        busy_until_ns = self._busy_until_ns
        not_heard_ns = max(0, min(busy_until_ns[sender], end_ns) - start_ns)  # paid for, but now it is deaf
        if not self._pay(sender, self._tx_w * (end_ns - start_ns) - self._rx_w * not_heard_ns):
            return False
        busy_until_ns[sender] = max(end_ns, busy_until_ns[sender])
        for robot in frame.listeners:
            if robot in self.crashed:
                continue
            unpaid_ns = max(0, end_ns - max(start_ns, busy_until_ns[robot]))
            if not self._pay(robot, self._rx_w * unpaid_ns):
                frame.fates[robot] = FLAT
            elif unpaid_ns:
                busy_until_ns[robot] = end_ns
        return True

    def _pay(self, robot: int, cost_nj: float) -> bool:
        cost_j = cost_nj / NS_PER_S
        if robot in self.flat or self._used_j[robot] + cost_j > self._battery_j * _ROUNDING:
            self.flat.add(robot)
            return False
        self._used_j[robot] += cost_j
        self.total_j += cost_j
        return True
