"""The robots of `box-pushing`."""
