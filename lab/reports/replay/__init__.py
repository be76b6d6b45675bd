"""The replay of one run, as a page or a GIF."""
