"""The energy that robots spend on sending and hearing."""

from math import inf

from hubbub.base.time import NS_PER_S
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.settings import RadioSettings

FLAT = "flat_battery"


class Batteries:
    """A frame is paid for when it starts. A robot that cannot pay for all of it is flat from then on."""

    def __init__(self, robots: int) -> None:
        self.total_j = 0.0
        self._robots = robots
        self.recharge()

    def recharge(self) -> None:
        self.flat: set[int] = set()
        self._used_j = [0.0] * self._robots
        self._busy_until_ns = [0] * self._robots

    def pay_for(self, frame: Frame, settings: RadioSettings) -> bool:
        """Tells whether the sender can. A radio pays once for hearing frames that overlap."""
        sender, start_ns, end_ns, busy_until_ns = (
            frame.sender,
            frame.start_ns,
            frame.end_ns,
            self._busy_until_ns,
        )
        battery_j = inf if settings.battery_j is None else settings.battery_j
        not_heard_ns = max(0, min(busy_until_ns[sender], end_ns) - start_ns)  # paid for, but now it is deaf
        if not self._pay(
            sender, settings.tx_w * (end_ns - start_ns) - settings.rx_w * not_heard_ns, battery_j
        ):
            return False
        for robot in (sender, *frame.listeners):
            unpaid_ns = max(0, end_ns - max(start_ns, busy_until_ns[robot]))
            if robot != sender and not self._pay(robot, settings.rx_w * unpaid_ns, battery_j):
                frame.fates[robot] = FLAT
            elif unpaid_ns:
                busy_until_ns[robot] = end_ns
        return True

    def _pay(self, robot: int, cost_nj: float, battery_j: float) -> bool:
        cost_j = cost_nj / NS_PER_S
        if robot in self.flat or self._used_j[robot] + cost_j > battery_j * (1 + 1e-9):  # rounding aside
            self.flat.add(robot)
            return False
        self._used_j[robot] += cost_j
        self.total_j += cost_j
        return True
