"""Robots evolve a language, as in Yanco's thesis on adaptable synthetic robot languages (1994)."""
