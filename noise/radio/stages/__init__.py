"""What a frame passes between leaving the air and arriving."""
