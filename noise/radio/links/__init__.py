"""Whether a frame from one robot reaches another, and how strongly."""
