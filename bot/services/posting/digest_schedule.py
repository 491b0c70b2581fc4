"""Decides which digests are due."""

from bot.core.language.schedule import Cadence
from bot.services.context import Context
from bot.store import outbox
from bot.store.digest_marks import DigestMark, load_marks, save_marks
from bot.store.outbox import digest_item


def queue_due(context: Context, now: float, send: bool = True) -> None:
    """Notes each channel that wants digests, and with `send` queues the latest slot that it has not had.

    The mark and the queue change in one transaction, so any number of replicas may call this at any time.
    """
    schedule = context.config.schedule
    with context.writing() as writer:
        subscriptions = context.subscriptions(writer).all
        wanted = dict.fromkeys(
            (subscription.address, subscription.cadence)
            for subscription in subscriptions
            if subscription.cadence != "live"
        )
        marks = load_marks(writer.connection)
        changed: dict[tuple[str, Cadence], DigestMark] = {}
        items = []
        for address, cadence in sorted(wanted, key=lambda key: key[1], reverse=True):
            mark, described = marks.get((address, cadence)), schedule.describe(cadence)
            slot = schedule.latest_slot(cadence, now)
            if mark is None or mark.schedule != described:
                changed[address, cadence] = DigestMark(described, now, mark.covered_to if mark else None)
            elif send and slot > mark.due_after:
                first_due = schedule.next_slot(cadence, mark.due_after)
                start = mark.covered_to or schedule.latest_slot(cadence, first_due - 1)
                changed[address, cadence] = DigestMark(described, slot, slot)
                items.append(digest_item(address, cadence, start, slot))
        save_marks(writer.connection, changed, marks.keys() - wanted.keys())
        outbox.enqueue(writer.connection, items)
