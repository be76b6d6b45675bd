"""Users' own code: loaded, captured once with its state, and run afresh wherever it is needed."""
