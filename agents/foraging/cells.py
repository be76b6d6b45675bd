"""A zone's grid of cells, which are what a learned tip can be about."""

from math import dist
from typing import NamedTuple

from hubbub.agents.foraging.terms import Place
from hubbub.agents.foraging.tips import Zoning

_QUARTERS = (0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)  # their middles, in order round a cell


class Cells(NamedTuple):
    """They are numbered row by row, from the zone's corner that is nearest the origin."""

    zoning: Zoning
    across: int

    def cell_at(self, place_dm: Place) -> int:
        column, row = (int(zones % 1 * self.across) for zones in self.zoning.in_zones(place_dm))
        return min(row, self.across - 1) * self.across + min(column, self.across - 1)

    def place_in(self, cell: int, here_dm: Place, shares: tuple[float, float] = (0.5, 0.5)) -> Place:
        """So far across and up that cell of the zone that `here_dm` is in."""
        (row, column), (east, north) = divmod(cell, self.across), self.zoning.zone_at(here_dm)
        left_m, bottom_m, width_m, height_m = self.zoning
        x_m = left_m + width_m * (east + (column + shares[0]) / self.across)
        y_m = bottom_m + height_m * (north + (row + shares[1]) / self.across)
        return round(10 * x_m), round(10 * y_m)

    def route(self, middle_dm: Place, here_dm: Place) -> list[Place]:
        """Round the cell with this middle, from its nearest quarter."""
        stops = [self.place_in(self.cell_at(middle_dm), middle_dm, shares) for shares in _QUARTERS]
        first = stops.index(min(stops, key=lambda stop: dist(stop, here_dm)))
        return stops[first:] + stops[:first]
