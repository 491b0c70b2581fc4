"""Commits and refs, as their sources gave them."""
