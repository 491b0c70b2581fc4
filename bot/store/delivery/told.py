"""What a message tells. It is noted once Slack has the message, by whichever process finds that out."""

from dataclasses import dataclass
from typing import Literal

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.query.schedule import Cadence
from bot.store.delivery import feeds, heard, outbox, watches
from bot.store.delivery.feeds import FeedKey
from bot.store.delivery.heard import Heard


@dataclass(frozen=True)
class ToldCommits:
    """A post, one part of a list, or a summary."""

    addresses: list[str]  # those that the channel had: a name may pass to another before this is noted
    ids: list[int]
    marks: dict[int, str]
    own_branches: dict[int, str]
    kind: Literal["commits"] = "commits"

    def note(self, connection: Connection, channel: str, key: str) -> None:
        rows = (Heard(n, channel, key, marks=self.marks.get(n), branch=self.own_branches.get(n)) for n in self.ids)
        heard.add(connection, rows)
        feeds.discharge(connection, self.addresses, BitMap(self.ids))


@dataclass(frozen=True)
class ToldForcePush:
    """That commits were removed, or that they are back."""

    ids: list[int]
    are_removed: bool
    kind: Literal["force push"] = "force push"

    def note(self, connection: Connection, channel: str, key: str) -> None:
        heard.change(connection, channel, self.ids, is_removed=self.are_removed, stale_since=None)


@dataclass(frozen=True)
class ToldNotice:
    """One from the outbox."""

    id: int
    receipt: str | None = None  # a topic under which to remember that this channel had it
    kind: Literal["notice"] = "notice"

    def note(self, connection: Connection, channel: str, key: str) -> None:
        outbox.remove(connection, [self.id])
        watches.take_as_known(connection, channel, [self.receipt] if self.receipt else [])


@dataclass(frozen=True)
class ToldDigest:
    """It accounts for the period up to `end` and the news up to `read_to`, but for what is `carried` to the next."""

    cadence: Cadence
    feeds: list[FeedKey]
    end: int
    read_to: int
    ids: list[int]
    were_owed: list[int]
    carried: list[int]
    kind: Literal["digest"] = "digest"

    def note(self, connection: Connection, channel: str, key: str) -> None:
        heard.add_to_digests(connection, channel, self.cadence, BitMap(self.ids))
        covered = feeds.load(connection, set(self.feeds)).values()
        for feed in covered:
            feed.owed = (feed.owed - BitMap(self.were_owed)) | BitMap(self.carried)
            feed.read_to, feed.covered_to = self.read_to, self.end
            feed.slot = feed.slot if (feed.slot or 0) > self.end else None
        feeds.save(connection, covered)


Told = ToldCommits | ToldForcePush | ToldNotice | ToldDigest
