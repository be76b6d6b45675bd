"""What lies flat on the floor, and stops nobody: patches and pucks."""

from hubbub.scenarios.arena.physics.nearby import Array, Grid, points_near, sort_into

NOBODY = NOTHING = -1
X, Y, SHADE, HALF_WIDTH, HALF_HEIGHT, IS_ROUND, IS_HOME = range(7)  # a patch's columns


def find_patches(places: Array, patches: Array, found: Array) -> None:
    """The row of the top patch under each place, counted over all copies, or NOTHING."""
    copies, count, _ = places.shape
    for copy in range(copies):
        for index in range(count):
            patch = _patch_at(patches[copy], places[copy, index, 0], places[copy, index, 1])
            found[copy * count + index] = patch if patch == NOTHING else copy * patches.shape[1] + patch


def read_shades(places: Array, patches: Array, under: Array, shades: Array) -> None:
    """`under` is room for `find_patches`."""
    find_patches(places, patches, under)
    for row in range(len(shades)):
        copy, patch = divmod(under[row], max(1, patches.shape[1]))
        shades[row] = 0.0 if under[row] == NOTHING else patches[copy, patch, SHADE]


def _patch_at(patches: Array, x_m: float, y_m: float) -> int:
    for patch in range(len(patches) - 1, -1, -1):
        across_m, up_m = abs(x_m - patches[patch, X]), abs(y_m - patches[patch, Y])
        half_width_m = patches[patch, HALF_WIDTH]
        is_in_box = across_m <= half_width_m and up_m <= patches[patch, HALF_HEIGHT]
        if is_in_box and not (patches[patch, IS_ROUND] and across_m**2 + up_m**2 > half_width_m**2):
            return patch
    return NOTHING


def _is_home(patches: Array, x_m: float, y_m: float) -> bool:
    patch = _patch_at(patches, x_m, y_m)
    return patch != NOTHING and patches[patch, IS_HOME] != 0


def can_be_taken(carrier: int, puck: Array, patches: Array) -> bool:
    return carrier == NOBODY and not _is_home(patches, puck[0], puck[1])


def carry_pucks(
    poses: Array,
    pucks: Array,
    patches: Array,
    grid: Grid,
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
        for robot in range(robots):
            row, x_m, y_m = copy * robots + robot, poses[copy, robot, 0], poses[copy, robot, 1]
            if carrying[row] == NOTHING and gripping[row]:
                lowest = len(places)  # of those under it, whatever their order in the grid
                for puck in grid.found[: points_near(grid, radius_m, x_m, y_m)]:
                    if can_be_taken(carriers[first_puck + puck], places[puck], patches[copy]):
                        lowest = min(lowest, puck)
                if lowest < len(places):
                    carrying[row], carriers[first_puck + lowest] = first_puck + lowest, row
        for robot in range(robots):
            row, x_m, y_m = copy * robots + robot, poses[copy, robot, 0], poses[copy, robot, 1]
            held = carrying[row]
            if held != NOTHING:
                places[held - first_puck, 0], places[held - first_puck, 1] = x_m, y_m
                if not gripping[row] or _is_home(patches[copy], x_m, y_m):
                    carrying[row], carriers[held] = NOTHING, NOBODY
