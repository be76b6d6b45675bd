"""Replays of runs and reports on studies, made from stored files alone."""
