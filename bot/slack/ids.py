"""What Slack's ids tell by themselves."""


def is_direct(channel_id: str) -> bool:
    return channel_id.startswith("D")
