"""Keyed randomness, the radio, and noise on senses and rewards."""
