"""Channels: which one a name stands for, whether it works, and what it may be told."""
