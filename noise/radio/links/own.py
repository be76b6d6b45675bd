"""Asks a user's link, and checks its answers."""

import numpy as np

from hubbub.noise.radio.links.link import Link, Pairs


def by_own_link(link: Link, pairs: Pairs) -> Pairs:
    for column in pairs[1:]:
        column.flags.writeable = False
    for name in "rssi_dbm", "pdr":
        given, values = getattr(pairs, name), np.asarray(getattr(link, name)(pairs), float)
        method = f"{type(link).__name__}.{name}"
        if values.shape not in ((), given.shape):
            raise ValueError(f"{method} must give one number, or one for each pair")
        is_allowed = (values >= 0) & (values <= 1) if name == "pdr" else (values < np.inf) | np.isnan(given)
        if not is_allowed.all():
            wanted = "chances from 0 to 1" if name == "pdr" else "numbers, or -inf"
            raise ValueError(f"{method} gave {values!r:.80}, but must give {wanted}")
        pairs = pairs._replace(**{name: np.broadcast_to(values, given.shape)})  # type: ignore[arg-type]
    return pairs
