"""`population`: groups grow dialects in rooms of their own, and then meet."""
