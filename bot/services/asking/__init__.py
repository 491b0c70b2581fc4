"""Who asks, what they may see, and what they mean."""
