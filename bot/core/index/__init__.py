"""Sets of commits, by their words, paths and times."""
