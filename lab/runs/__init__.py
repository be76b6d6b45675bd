"""One run, from its plan to its result and its folder."""
