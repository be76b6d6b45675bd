"""A folder for each world. Its `world.py` holds one `World`, and the folder's name is the scenario's."""
