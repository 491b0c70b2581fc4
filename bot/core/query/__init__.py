"""A question once it is parsed: its filter, its window of time and its page."""
