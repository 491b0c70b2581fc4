"""Commits coming in."""
