"""The robots of `asrl`, and the parts that they are put together from."""
