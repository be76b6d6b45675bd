"""Doing a study's runs, and storing each as it ends."""
