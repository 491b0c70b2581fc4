"""What a commit is, and what can be told from it alone."""
