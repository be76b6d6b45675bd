"""Matarić's second experiment: robots collect pucks, and learn to yield and to tell where pucks are."""
