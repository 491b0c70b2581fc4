"""What answers, posts and digests say, before it is worded."""
