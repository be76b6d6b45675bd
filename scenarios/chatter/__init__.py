"""Points that wander and talk: the blank canvas, and the benchmark."""
