"""What diffs say: the names that a commit adds and removes, the functions that it touches, and what it breaks."""
