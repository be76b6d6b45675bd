"""Turns as arrays: for worlds that call `turn_all`, and for array robots."""
