"""Rules for sharing the air."""
