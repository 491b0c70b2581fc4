"""What is stored for one channel."""

from sqlalchemy import Connection

from bot.store.delivery import channels, feeds, heard, messages, news, outbox, recalled
from bot.store.delivery.channels import Addresses


class Queue:
    """Read it before the history is opened, so that the history knows all its commits."""

    def __init__(self, connection: Connection, channel: str) -> None:
        self.channel, self.addresses = channel, Addresses(connection).of(channel)
        self.last_news, self.unrouted = news.latest(connection), news.waiting(connection)
        self.feeds = [feed for feed in feeds.waiting(connection) if feed.address in self.addresses]
        self.notices = [notice for notice in outbox.waiting(connection) if notice.address in self.addresses]
        self.stale, self.unfinished = heard.stale(connection, channel), messages.unfinished(connection, channel)
        self.recalled = recalled.load(connection).get(channel, {})
        self.withheld = {
            repo: why for (name, repo), why in channels.load_withheld(connection).items() if name == channel
        }
