"""Two robots push a box to a light, after Matarić (1997)."""
