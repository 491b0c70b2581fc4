"""What one commit does to another."""
