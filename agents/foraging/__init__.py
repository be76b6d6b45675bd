"""The robots of `foraging`."""
