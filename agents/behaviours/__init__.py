"""Basis behaviours: each turns one robot's own readings into the speeds of its wheels.

A world may run them between that robot's decisions, or the robot may run them itself.
"""
