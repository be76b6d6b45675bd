"""How a box slides when one or two robots push on its back, in closed form.

Motion is quasi-static, with an ellipsoidal limit surface: the box moves along the total push, and turns by
the push's moment over the square of its friction radius. So pushes can be measured in metres, like the
impulses on a unit mass, and a force is a push over the size of the whole motion.

All is in the box's frame: x runs to the right along its back, y forwards, and turns are anticlockwise.
"""

from collections.abc import Sequence
from math import asinh, copysign, hypot

GRIP = 0.6  # Coulomb friction between a robot and the box
_HALVINGS = 7  # find the pace of an overloaded robot to 1% of its stride

# Where a robot meets the back, how far it tries to go sideways, and how far past the back: (x, dx, dy).
Push = tuple[float, float, float]
Motion = tuple[float, float, float]  # (dx_m, dy_m, turn_rad)
_AT_REST = (0.0, 0.0, 0.0)


class Box:
    def __init__(self, length_m: float, depth_m: float, strength: float) -> None:
        """`strength` is the most force that a robot has, as a share of what slides the box straight."""
        self.half_length_m, self.half_depth_m, self.strength = length_m / 2, depth_m / 2, strength
        # The mean distance from the centre to a point of an evenly loaded rectangle.
        aspect = length_m / depth_m
        sides_m = length_m * aspect * asinh(1 / aspect) + depth_m / aspect * asinh(aspect)
        self.friction_radius_m = (hypot(length_m, depth_m) + sides_m / 2) / 6
        self._inertia = self.friction_radius_m**2

    def motion(self, pushes: Sequence[Push]) -> tuple[Motion, Sequence[Push]]:
        """The box's answer to pushes listed from left to right, and the pushes that the robots managed.

        The feet of a robot that is too weak slip, so it manages only a part of its push.
        """
        motion, forces = self.forced_motion(pushes)
        if max(forces) <= self.strength:
            return motion, pushes
        bearable: tuple[Motion, Sequence[Push]] = (
            _AT_REST,
            [(x, 0.0, 0.0) if dy > 0 else (x, dx, dy) for x, dx, dy in pushes],
        )
        if len(pushes) == 1:
            return bearable
        # The overloaded robot falls back until its partner bears enough of the load.
        weak = forces.index(max(forces))
        (x, dx, dy), slow, fast = pushes[weak], 0.0, 1.0
        for _ in range(_HALVINGS):
            pace, slowed = (slow + fast) / 2, list(pushes)
            slowed[weak] = (x, dx * pace, dy * pace)
            motion, forces = self.forced_motion(slowed)
            if forces[weak] > self.strength:
                fast = pace
            else:
                slow = pace
                if forces[1 - weak] <= self.strength:
                    bearable = motion, slowed
        return bearable

    def forced_motion(self, pushes: Sequence[Push]) -> tuple[Motion, tuple[float, ...]]:
        """The motion if robots had no limit, and the force that each would press into the back with."""
        if len(pushes) == 1:
            motion = self._pushed_by_one(*pushes[0])
            shares: tuple[float, ...] = (motion[1],)
        else:
            motion, shares = self._pushed_by_two(*pushes)
        size_m = hypot(motion[0], motion[1], motion[2] * self.friction_radius_m) or 1.0
        return motion, tuple([share / size_m for share in shares])

    def _pushed_by_one(self, x: float, dx: float, dy: float) -> Motion:
        if dy <= 0:
            return _AT_REST
        inertia, lever = self._inertia, self.half_depth_m
        # How far the contact point moves for a unit push: along the back, into it, and from one to the other.
        along, into, across = 1 + lever * lever / inertia, 1 + x * x / inertia, x * lever / inertia
        sideways, forwards = into * dx - across * dy, along * dy - across * dx
        # A robot that cannot stick slides, and then its push lies on the edge of the friction cone.
        slant = sideways / forwards if abs(sideways) < GRIP * forwards else copysign(GRIP, sideways)
        forwards = dy / (into + across * slant)
        return slant * forwards, forwards, (x + lever * slant) * forwards / inertia

    def _pushed_by_two(self, left: Push, right: Push) -> tuple[Motion, tuple[float, float]]:
        (left_x, left_dx, left_dy), (right_x, right_dx, right_dy) = left, right
        lever, apart = self.half_depth_m, right_x - left_x
        # If both stay in touch, they fix the turn and the advance, and friction settles the rest.
        turn = (right_dy - left_dy) / apart
        forwards = left_dy - turn * left_x
        moment = turn * self._inertia - forwards * left_x  # about the left contact
        if forwards > 0:
            # The back goes where the two frictions balance, but not beyond either robot or the friction cone.
            shear = GRIP if right_dx > left_dx else -GRIP
            balanced = shear * (2 * moment - forwards * apart) / (apart + 2 * shear * lever)
            least, most = (left_dx, right_dx) if right_dx > left_dx else (right_dx, left_dx)
            sideways = min(max(balanced, least - turn * lever), most - turn * lever)
            sideways = min(max(sideways, -GRIP * forwards), GRIP * forwards)
            right_share = (moment - lever * sideways) / apart
            if 0 <= right_share <= forwards:
                return (sideways, forwards, turn), (forwards - right_share, right_share)
        # One of them would have to pull, so the other pushes alone: the one that leaves its partner clear.
        by_left, by_right = self._pushed_by_one(*left), self._pushed_by_one(*right)
        if by_left[1] + by_left[2] * right_x - right_dy > by_right[1] + by_right[2] * left_x - left_dy:
            return by_left, (by_left[1], 0.0)
        return by_right, (0.0, by_right[1])
