"""A run that keeps to the real clock, and a page from which it is watched and steered."""
