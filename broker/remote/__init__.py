"""Robots on other machines."""
