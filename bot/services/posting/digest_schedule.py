"""Decides which digests are due."""

from bot.core.query.schedule import Schedule
from bot.core.query.timespans import DAY
from bot.services.context import Context
from bot.services.subscriptions.filters import repos_followed
from bot.store.delivery import digest_marks, outbox
from bot.store.delivery.digest_marks import EVERY_REPO, RETIRED, DigestMark, MarkKey

_RETIRED_SECONDS = 30 * DAY


def queue_due(context: Context, now: float, send: bool = True) -> None:
    """Notes each channel that wants digests, and with `send` queues the latest slot that it has not had.

    The mark and the queue change in one transaction, so any number of replicas may call this at any time. Each
    repository has marks and items of its own, which a process that does not know it leaves alone.
    """
    schedule = context.config.schedule
    with context.writing() as writer:
        wanted = dict.fromkeys(
            MarkKey(subscription.address, subscription.cadence, repo.name)
            for subscription in context.subscriptions(writer).all
            if subscription.cadence != "live"
            for repo in repos_followed(context.config, subscription)
        )
        connection, marks = writer.connection, digest_marks.load_marks(writer.connection)
        new = {
            key: marks.get(key._replace(repo=EVERY_REPO)) or DigestMark(schedule.describe(key.cadence), now, None)
            for key in wanted
            if key not in marks or (not send and _has_lapsed(schedule, key, marks[key], now))
        }
        digest_marks.add_marks(connection, new)
        changed, items = {}, []
        for key in wanted:
            mark, described = new.get(key) or marks[key], schedule.describe(key.cadence)
            if mark.schedule == RETIRED:
                changed[key] = mark = mark._replace(schedule=described)
            slot = schedule.latest_slot(key.cadence, now)
            if mark.due_after > now + DAY:
                # The clock was far ahead. Waiting for it to get there again would skip every digest until then.
                changed[key] = DigestMark(described, now, mark.covered_to and min(mark.covered_to, slot))
            elif mark.schedule != described:
                changed[key] = DigestMark(described, now, mark.covered_to)
            elif send and slot > mark.due_after:
                first_due = schedule.next_slot(key.cadence, mark.due_after)
                start = mark.covered_to or schedule.latest_slot(key.cadence, first_due - 1)
                changed[key] = DigestMark(described, slot, slot)
                items.append(outbox.digest_item(key.address, key.cadence, start, slot, key.repo))
        unwanted = {key: mark for key, mark in marks.items() if key not in wanted and key.repo in context.repos}
        if not send:  # at a slot, this may be the older configuration of a rolling deploy
            changed |= {key: mark._replace(schedule=RETIRED) for key, mark in unwanted.items() if mark.schedule}
        digest_marks.save_marks(connection, changed)
        expired = [key for key, mark in unwanted.items() if now - mark.due_after > _RETIRED_SECONDS]
        digest_marks.drop_marks(connection, [*expired, *(key for key in marks if key.repo == EVERY_REPO)])
        outbox.enqueue(connection, items)


def _has_lapsed(schedule: Schedule, key: MarkKey, mark: DigestMark, now: float) -> bool:
    """An address that wants digests again, after a slot without, is not owed the time between."""
    return mark.schedule == RETIRED and schedule.latest_slot(key.cadence, now) > mark.due_after
