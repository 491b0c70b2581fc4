"""Channels: their names and ids, which may change, and whether they are archived or wait for consent."""

import time
from collections.abc import Mapping

from sqlalchemy import Connection, Table, delete, exists, select, update

from bot.core.index.subscriptions import Subscription
from bot.store.database.statements import among, fetch, upsert
from bot.store.delivery import holds, outbox
from bot.store.schema import delivery
from bot.store.schema.delivery import addresses, archived, feeds, messages, withheld
from bot.store.schema.facts import state
from bot.store.schema.requests import subscriptions

_ADDRESSES, _WITHHELD = select(addresses), select(withheld)


class Addresses:
    """The id that each `#name` had when it was last looked up, and the new id of each that Slack has changed."""

    def __init__(self, connection: Connection) -> None:
        self.known: dict[str, str] = dict(fetch(connection, _ADDRESSES))

    def channel_at(self, address: str) -> str:
        """A name that has not been found stands for itself."""
        return self.known.get(address, address)

    def of(self, channel: str) -> set[str]:
        return {channel, *(address for address, known in self.known.items() if known == channel)}


def save_addresses(connection: Connection, channels: Mapping[str, str]) -> None:
    """What is owed under a name that has passed to another channel thereby goes with the name."""
    upsert(connection, addresses, [{"address": address, "channel": channel} for address, channel in channels.items()])


def known(connection: Connection) -> set[str]:
    """The id of each that may have been posted to."""
    return {*connection.scalars(select(messages.c.channel).distinct()), *Addresses(connection).known.values()}


def change_id(connection: Connection, old: str, new: str) -> None:
    """For Slack's `channel_id_changed`. The old id stays an address of the channel, so a configuration may keep it."""
    if Addresses(connection).channel_at(old) == new:
        return
    connection.execute(update(addresses).filter_by(channel=old).values(channel=new))
    save_addresses(connection, {old: new})
    holds.clear(connection, [old])
    for table in (delivery.heard, delivery.digested, delivery.recalled, withheld, archived):
        _rename(connection, table, "channel", old, new)
    connection.execute(update(messages).filter_by(channel=old).values(channel=new))
    _rename(connection, delivery.topics, "address", old, new)
    connection.execute(update(subscriptions).filter_by(channel=old).values(channel=new))
    made_in_slack = feeds.c.name.startswith(Subscription.MADE_IN_SLACK)
    connection.execute(update(feeds).filter_by(address=old).where(made_in_slack).values(address=new))
    connection.execute(update(state).values(subscriptions_version=state.c.subscriptions_version + 1))


def rename_repo(connection: Connection, old: str, new: str) -> None:
    """In all that channels are owed."""
    for table in (feeds, withheld):
        _rename(connection, table, "repo", old, new)
    connection.execute(update(delivery.news).filter_by(repo=old).values(repo=new))
    for notice in outbox.waiting(connection):
        if old in (repos := notice.speaks_of or []):
            renamed = " ".join(new if name == old else name for name in repos)
            connection.execute(update(delivery.outbox).filter_by(id=notice.id).values(repos=renamed))


def _rename(connection: Connection, table: Table, column: str, old: str, new: str) -> None:
    """In a column of its key. Where both names have a row, the old one's is kept."""
    other, rest = table.alias(), [each.name for each in table.primary_key if each.name != column]
    has_twin = exists().where(other.c[column] == old, *(other.c[name] == table.c[name] for name in rest))
    connection.execute(delete(table).where(table.c[column] == new, has_twin))
    connection.execute(update(table).where(table.c[column] == old).values({column: new}))


def load_withheld(connection: Connection) -> dict[tuple[str, str], bool]:
    """By channel and repository, whether the channel is inside our organisation."""
    return {(channel, repo): bool(is_inside) for channel, repo, is_inside in fetch(connection, _WITHHELD)}


def save_withheld(connection: Connection, channel: str, repos: Mapping[str, bool]) -> None:
    connection.execute(delete(withheld).filter_by(channel=channel))
    upsert(connection, withheld, [{"channel": channel, "repo": repo, "is_inside": repos[repo]} for repo in repos])


def ask_again(connection: Connection) -> None:
    """Has all that waits for consent judged afresh."""
    connection.execute(delete(withheld))


def note_archived(connection: Connection, are_archived: Mapping[str, bool]) -> dict[str, float]:
    """Gives, for those of the channels that are archived, when that was first seen."""
    known: dict[str, float] = {row.channel: row.since for row in connection.execute(select(archived))}
    now = time.time()
    since = {channel: min(known.get(channel, now), now) for channel, is_so in are_archived.items() if is_so}
    upsert(connection, archived, [{"channel": c, "since": at} for c, at in since.items() if known.get(c) != at])
    if reopened := (known.keys() & are_archived.keys()) - since.keys():
        connection.execute(delete(archived).where(among(archived.c.channel, "channels")), {"channels": reopened})
    return since
