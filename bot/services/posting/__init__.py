"""From a channel's queue to Slack."""
