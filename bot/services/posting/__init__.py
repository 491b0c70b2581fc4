"""The worker that compares what channels have heard with what they are owed, and posts the difference."""
