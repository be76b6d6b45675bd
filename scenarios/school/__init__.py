"""`school`: the thesis's robots, with bodies, lessons and a trainer."""
