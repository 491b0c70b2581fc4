"""Suggesting areas for a repository that has none, which only `init` does."""
