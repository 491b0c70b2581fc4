"""Commits coming in, and what is derived from them."""
