"""Robots with bodies: the blank canvas `arena`, and the `Arena` that any world can use."""
