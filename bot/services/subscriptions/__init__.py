"""What channels follow, and what they are owed for it."""
