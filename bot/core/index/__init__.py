"""Sets of commits, and matching filters against them."""
