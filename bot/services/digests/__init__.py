"""When digests are due, and what each has."""
