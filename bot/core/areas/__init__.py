"""Which part of a repository a commit belongs to."""
