"""What a run keeps: its trace, its picture and its robots' tables."""
