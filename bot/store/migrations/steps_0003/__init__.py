"""The steps from format 0002 to 0003, run in the order of their names."""
