"""Carries jobs to robots, inline or in their own processes, and their answers back."""
