"""What lies flat on the floor, and stops nobody: patches and pucks."""

from math import inf, sqrt

from hubbub.scenarios.arena.physics.nearby import Array, Grid, new_grid, points_near, sort_into

NOBODY = NOTHING = -1
X, Y, SHADE, HALF_WIDTH, HALF_HEIGHT, IS_ROUND, IS_HOME = range(7)  # a patch's columns

_FEW = 48  # patches or searches, for which a grid does not pay
_LEAST_SPREAD = 6  # in reaches of the largest patch. With less, most patches are near any place


def new_patch_grid(patches: int, searches: int) -> Grid | None:
    """None if it is quicker to try each patch. numba then leaves out the code for a grid."""
    return new_grid(patches) if min(patches, searches) > _FEW else None


def sort_patches(patches: Array, grid: Grid | None) -> float:
    """Ready one copy's patches, which a world may have moved. Gives the grid's reach, or 0 not to use it."""
    if grid is None:
        return 0.0
    reach_m2, left_m, right_m, bottom_m, top_m = 0.0, inf, -inf, inf, -inf
    for patch in range(len(patches)):
        reach_m2 = max(reach_m2, patches[patch, HALF_WIDTH] ** 2 + patches[patch, HALF_HEIGHT] ** 2)
        left_m, right_m = min(left_m, patches[patch, X]), max(right_m, patches[patch, X])
        bottom_m, top_m = min(bottom_m, patches[patch, Y]), max(top_m, patches[patch, Y])
    reach_m = 1.001 * sqrt(reach_m2)  # so that rounding cuts off no corner
    if not 0 < _LEAST_SPREAD * reach_m < max(right_m - left_m, top_m - bottom_m):
        return 0.0
    sort_into(grid, patches, reach_m)
    return reach_m


def find_patches(places: Array, patches: Array, grid: Grid | None, found: Array) -> None:
    """The row of the top patch under each place, counted over all copies, or NOTHING."""
    copies, count, _ = places.shape
    for copy in range(copies):
        reach_m = sort_patches(patches[copy], grid)
        for index in range(count):
            patch = _patch_at(patches[copy], grid, reach_m, places[copy, index, 0], places[copy, index, 1])
            found[copy * count + index] = patch if patch == NOTHING else copy * patches.shape[1] + patch


def read_shades(places: Array, patches: Array, grid: Grid | None, under: Array, shades: Array) -> None:
    """`under` is room for `find_patches`."""
    find_patches(places, patches, grid, under)
    for row in range(len(shades)):
        copy, patch = divmod(under[row], max(1, patches.shape[1]))
        shades[row] = 0.0 if under[row] == NOTHING else patches[copy, patch, SHADE]


def _patch_at(patches: Array, grid: Grid | None, reach_m: float, x_m: float, y_m: float) -> int:
    """`reach_m` is what `sort_patches` gave."""
    if grid is not None and reach_m:
        top = NOTHING
        for patch in grid.found[: points_near(grid, reach_m, x_m, y_m)]:
            if patch > top and _covers(patches, patch, x_m, y_m):
                top = patch
        return top
    for patch in range(len(patches) - 1, -1, -1):
        if _covers(patches, patch, x_m, y_m):
            return patch
    return NOTHING


def _covers(patches: Array, patch: int, x_m: float, y_m: float) -> bool:
    across_m, up_m = abs(x_m - patches[patch, X]), abs(y_m - patches[patch, Y])
    half_width_m = patches[patch, HALF_WIDTH]
    is_in_box: bool = across_m <= half_width_m and up_m <= patches[patch, HALF_HEIGHT]
    return is_in_box and not (patches[patch, IS_ROUND] != 0 and across_m**2 + up_m**2 > half_width_m**2)


def _is_home(patches: Array, grid: Grid | None, reach_m: float, x_m: float, y_m: float) -> bool:
    patch = _patch_at(patches, grid, reach_m, x_m, y_m)
    return patch != NOTHING and patches[patch, IS_HOME] != 0


def can_be_taken(carrier: int, puck: Array, patches: Array, grid: Grid | None, reach_m: float) -> bool:
    return carrier == NOBODY and not _is_home(patches, grid, reach_m, puck[0], puck[1])


def carry_pucks(
    poses: Array,
    pucks: Array,
    grid: Grid,
    patches: Array,
    patch_grid: Grid | None,
    radius_m: float,
    gripping: Array,
    carrying: Array,
    carriers: Array,
) -> None:
    """`carrying` has a puck's row for each robot's, and `carriers` the reverse."""
    copies, robots, _ = poses.shape
    for copy in range(copies):
        places, first_puck = pucks[copy], copy * pucks.shape[1]
        sort_into(grid, places, radius_m)
        patch_m = sort_patches(patches[copy], patch_grid)
        for robot in range(robots):
            row, x_m, y_m = copy * robots + robot, poses[copy, robot, 0], poses[copy, robot, 1]
            if carrying[row] == NOTHING and gripping[row]:
                lowest = len(places)  # of those under it, whatever their order in the grid
                for puck in grid.found[: points_near(grid, radius_m, x_m, y_m)]:
                    if can_be_taken(
                        carriers[first_puck + puck], places[puck], patches[copy], patch_grid, patch_m
                    ):
                        lowest = min(lowest, puck)
                if lowest < len(places):
                    carrying[row], carriers[first_puck + lowest] = first_puck + lowest, row
        for robot in range(robots):
            row, x_m, y_m = copy * robots + robot, poses[copy, robot, 0], poses[copy, robot, 1]
            held = carrying[row]
            if held != NOTHING:
                places[held - first_puck, 0], places[held - first_puck, 1] = x_m, y_m
                if not gripping[row] or _is_home(patches[copy], patch_grid, patch_m, x_m, y_m):
                    carrying[row], carriers[held] = NOTHING, NOBODY
