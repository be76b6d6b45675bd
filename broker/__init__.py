"""The clock, worlds, transports and the trace."""
