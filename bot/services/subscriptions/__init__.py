"""What channels follow, and what they are told about that."""
