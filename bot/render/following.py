"""Messages about subscriptions: to the one who asks, and to the channel that they change."""

from collections import defaultdict
from collections.abc import Sequence

from bot.core.index.subscriptions import Subscription
from bot.core.query.query import Filter, terms_of
from bot.core.query.schedule import Cadence
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.subscription_list import Doubt, Following, Subscribed
from bot.render import blocks as b
from bot.render.blocks import Json
from bot.render.phrases import MAX_NAME, quoted, some
from bot.render.terms import describe_terms
from bot.render.wording import Wording

# Before the id on the Stop button of a personal watch, which may be listed in any channel.
PERSONAL = "me:"
_BUTTONS_SHOWN = 15


def subscribed(wording: Wording, found: Subscribed) -> Json:
    when = "already" if found.was_already else "now"
    opening = f"You {when} follow" if found.is_personal else f"This channel {when} follows"
    where = ", in your DM with me" if found.is_personal else ""
    notes = [_volume(found.per_week), _never_matched(found.unmatched)]
    if found.subscription.public_only:
        notes.append("It covers public repositories only.")
    subject = b.clip(wording.filter(found.spelt_out), 600)
    rest = f" {_when(wording, found.subscription.cadence)}{where}.\n{' '.join(filter(None, notes))}"
    top = b.text(f"{opening} ") + b.text(subject, bold=True) + b.text(rest)
    return b.message(f"{opening} {subject}", b.rich(b.line(top)))


def doubt(wording: Wording, found: Doubt) -> Json:
    reasons = []
    if found.loose:
        reasons.append(f"I can only take {quoted(found.loose)} as text to look for in each commit's message and paths.")
    if found.set_aside:
        reasons.append(f"I would leave out {quoted(found.set_aside)}.")
    if found.is_contradictory:
        reasons.append("No commit has ever matched all of that at once, so it may never fire.")
        reasons.append("Each term narrows the others; put “or” between alternatives.")
    reasons.append(_never_matched(found.unmatched) or _volume(found.per_week))
    opening, subject = "Nothing is subscribed yet.", b.clip(wording.filter(found.spelt_out), 600)
    top = b.text(f"{opening} I read that as ") + b.text(subject, bold=True) + b.text(f".\n{' '.join(reasons)}")
    others = [b.button(text, "ask", TypedQuestion(text)) for text in found.suggestions]
    anyway = b.button("Subscribe anyway", "ask", TypedQuestion(found.text, is_confirmed=True))
    return b.message(opening, b.rich(b.line(top)) + b.actions(*others, anyway))


def _when(wording: Wording, cadence: Cadence) -> str:
    if cadence == "live":
        return "as commits land"
    return f"in a {cadence} digest, {wording.config.schedule.describe(cadence)}"


def _volume(per_week: float) -> str:
    rate = f"{per_week:,.0f}" if per_week >= 10 else f"{per_week:.1f}".removesuffix(".0")
    return f"Over the last 12 weeks that would have been {rate} {'commit' if rate == '1' else 'commits'} a week."


def _never_matched(clauses: Filter) -> str:
    return f"Nothing has matched {some(describe_terms(clauses), 4, 130)} so far." if clauses else ""


def started_notice(wording: Wording, name: str, clauses: Filter, cadence: Cadence) -> Json:
    subject = b.clip(wording.filter(clauses), 600)
    what = f"what becomes of {subject}" if terms_of(clauses, "commit") else f"{subject}, {_when(wording, cadence)}"
    return _notice(f"{b.clip(name, MAX_NAME)} subscribed this channel to {what}.")


def stopped_notice(wording: Wording, name: str, stopped: Sequence[Subscription]) -> Json:
    return _notice(f"{b.clip(name, MAX_NAME)} unsubscribed this channel from {_named(wording, stopped)}.")


def _named(wording: Wording, subscriptions: Sequence[Subscription]) -> str:
    return some([f"{b.clip(wording.filter(each.filter), 200)} ({each.cadence})" for each in subscriptions], 8, 220)


def changed_notice(name: str) -> Json:
    """For a channel where not everyone may see what was changed."""
    return _notice(f"{b.clip(name, MAX_NAME)} changed what this channel follows.")


def _notice(words: str) -> Json:
    return b.message(words, b.context(words))


def following(wording: Wording, found: Following) -> Json:
    stopped = f"Stopped following {_named(wording, found.removed)}." if found.removed else None
    headline = _headline(found)
    top = b.line(
        b.joined([b.text(found.note or stopped or ""), b.text(headline, bold=bool(found.subscriptions))], "\n")
    )
    rows = listed(wording, found.subscriptions, found.is_personal)
    return b.message(found.note or stopped or headline, b.rich(top) + rows)


def _headline(found: Following) -> str:
    if found.is_personal:
        return "Your watches" if found.subscriptions else "You have no watches. Start with /commits subscribe me."
    if found.subscriptions:
        return "Followed here, of what is open to you" if found.is_partial else "Followed here"
    nothing = "Nothing that is open to you" if found.is_partial else "Nothing"
    return f"{nothing} is followed here. Start with /commits subscribe."


def listed(wording: Wording, subscriptions: Sequence[Subscription], is_personal: bool) -> list[Json]:
    configured: dict[Filter, list[str]] = defaultdict(list)
    for subscription in subscriptions:
        if subscription.is_configured:
            configured[subscription.filter].append(subscription.cadence)
    own = [subscription for subscription in subscriptions if not subscription.is_configured]
    labels = [(clauses, ", ".join(cadences) + " · from the configuration") for clauses, cadences in configured.items()]
    labels += [(subscription.filter, _how(wording, subscription)) for subscription in own]
    rows = [b.text(b.clip(wording.filter(clauses), 200)) + b.text(f" · {how}") for clauses, how in labels]
    stops = [
        b.button(
            f"Stop {b.clip(wording.filter(subscription.filter), 50)} ({subscription.cadence})",
            "stop",
            f"{PERSONAL if is_personal else ''}{subscription.id}",
        )
        for subscription in own[-_BUTTONS_SHOWN:]
    ]
    return b.rich(b.bullets(rows)) + b.actions(*stops)


def _how(wording: Wording, subscription: Subscription) -> str:
    known = {
        name.casefold() for repo in wording.config.repos for area in repo.areas for name in (area.name, *area.aliases)
    }
    notes = [
        f"⚠ no area is named {name} any more"
        for name in terms_of(subscription.filter, "area")
        if name.casefold() not in known
    ]
    return " · ".join(
        [subscription.cadence, *(["public repositories only"] if subscription.public_only else []), *notes[:2]]
    )
