"""What is worked out from the facts: the index, links, kinds and folder moves."""
