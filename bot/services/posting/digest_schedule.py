"""Decides which digests are due."""

from bot.core.language.timespans import DAY
from bot.services.context import Context
from bot.services.posting.following import repos_followed
from bot.store import digest_marks, outbox
from bot.store.digest_marks import EVERY_REPO, DigestMark, MarkKey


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
            if key not in marks
        }
        digest_marks.add_marks(connection, new)
        changed, items = {}, []
        for key in wanted:
            mark, described = marks.get(key) or new[key], schedule.describe(key.cadence)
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
        digest_marks.save_marks(connection, changed)
        known = {*context.repos, EVERY_REPO}
        digest_marks.drop_marks(connection, [key for key in marks if key not in wanted and key.repo in known])
        outbox.enqueue(connection, items)
