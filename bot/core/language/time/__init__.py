"""Reading times and periods."""
