"""Names and ids that change under what is queued for them, and channels that are archived."""

import json
import time
from collections.abc import Mapping

from sqlalchemy import Connection, Table, delete, exists, select, update

from bot.store.database.statements import among, upsert
from bot.store.delivery import holds, outbox, sent
from bot.store.schema import delivery
from bot.store.schema.delivery import addresses, archived, digest_marks, messages
from bot.store.schema.facts import state
from bot.store.schema.requests import subscriptions


def save_addresses(connection: Connection, channels: Mapping[str, str]) -> None:
    """What waits under a name that has passed to another channel goes with the name."""
    passed = {name: old for name, old in outbox.load_addresses(connection).items() if channels.get(name, old) != old}
    connection.execute(update(delivery.outbox).where(delivery.outbox.c.address.in_(passed)).values(message=None))
    for old, new in {(old, channels[name]) for name, old in passed.items()}:
        sent.pass_over(connection, old, new)
        # A message that Slack may have stays if it also tells what was addressed to the channel itself.
        outbox.take_back(connection, old, even_if_attempted=False)
        at = outbox.addresses_of(connection, old)
        outbox.release(connection, at, outbox.awaited(connection, at))
    upsert(connection, addresses, [{"address": address, "channel": channel} for address, channel in channels.items()])


def change_id(connection: Connection, old: str, new: str) -> None:
    """For Slack's `channel_id_changed`. The old id stays an address of the channel, so a configuration may keep it."""
    if old == new or outbox.load_addresses(connection).get(old) == new:
        return
    connection.execute(update(addresses).filter_by(channel=old).values(channel=new))
    upsert(connection, addresses, [{"address": old, "channel": new}])
    holds.clear(connection, [old])
    for table, rest in [
        (messages, ["key"]), (delivery.heard, ["commit_id"]), (delivery.recalled, ["token"]),
        (delivery.doubts, ["message"]), (archived, []),
    ]:  # fmt: skip
        _rename(connection, table, "channel", rest, old, new)
    _rename(connection, delivery.topics, "address", ["topic"], old, new)
    # The marks of the old id stay for a configuration that names it, and otherwise go by themselves.
    marks = connection.execute(select(digest_marks).filter_by(address=old)).mappings()
    upsert(connection, digest_marks, [{**mark, "address": new} for mark in marks])
    connection.execute(update(delivery.outbox).filter_by(address=old).values(address=new))
    connection.execute(update(subscriptions).filter_by(channel=old).values(channel=new))
    connection.execute(update(state).values(subscriptions_version=state.c.subscriptions_version + 1))


def rename_repo(connection: Connection, old: str, new: str) -> None:
    """In all that waits. Items about a commit follow the commit."""
    queue = delivery.outbox
    for column in ("repo", "waits_for"):
        connection.execute(update(queue).where(queue.c[column] == old).values({column: new}))
    for number, detail in connection.execute(select(queue.c.id, queue.c.detail).where(queue.c.kind == "notice")).all():
        notice = json.loads(detail)
        if old in (notice["repos"] or ()):
            notice["repos"] = [new if name == old else name for name in notice["repos"]]
            connection.execute(update(queue).filter_by(id=number).values(detail=json.dumps(notice)))
    _rename(connection, digest_marks, "repo", ["address", "cadence"], old, new)
    # A waiting message that speaks of the old name is cleared for nobody, and so is composed again.


def _rename(connection: Connection, table: Table, column: str, rest_of_key: list[str], old: str, new: str) -> None:
    """Where both names have a row, the old one's is kept."""
    other = table.alias()
    has_twin = exists().where(other.c[column] == old, *(other.c[name] == table.c[name] for name in rest_of_key))
    connection.execute(delete(table).where(table.c[column] == new, has_twin))
    connection.execute(update(table).where(table.c[column] == old).values({column: new}))


def note_archived(connection: Connection, are_archived: Mapping[str, bool]) -> dict[str, float]:
    """Gives, for those of the channels that are archived, when that was first seen."""
    known: dict[str, float] = {row.channel: row.since for row in connection.execute(select(archived))}
    now = time.time()
    since = {channel: min(known.get(channel, now), now) for channel, is_so in are_archived.items() if is_so}
    upsert(connection, archived, [{"channel": c, "since": at} for c, at in since.items() if known.get(c) != at])
    if reopened := (known.keys() & are_archived.keys()) - since.keys():
        connection.execute(delete(archived).where(among(archived.c.channel, "channels")), {"channels": reopened})
    return since
