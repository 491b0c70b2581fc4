"""The steps from format 0001 to 0002, run in the order of their names."""
