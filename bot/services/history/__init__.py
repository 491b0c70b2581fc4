"""Reading the stored history."""
