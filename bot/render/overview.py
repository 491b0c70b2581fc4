"""Answers about the bot itself: help, areas, status, subscriptions and the Home tab."""

from collections import defaultdict
from collections.abc import Sequence

from bot.core.index.subscriptions import Subscription
from bot.core.language.query import Filter, terms_of
from bot.core.reports.results import Activity, AreaActivity, Following, Help, Subscribed
from bot.render import blocks as b
from bot.render.blocks import Inline, Json
from bot.render.phrases import count, day, some
from bot.render.terms import describe_term
from bot.render.wording import Wording

_AREAS_SHOWN = 40
_BUTTONS_SHOWN = 15
_DIVIDER = {"type": "divider"}


def help_page(found: Help) -> Json:
    return b.message("How to use /commits", _usage(found))


def _usage(found: Help) -> list[Json]:
    names = {"area": found.area or "src/", "folder": found.folder or "src/"}
    rows = [
        b.joined((b.text(example.format(**names), code=True) for example in usage.examples), ", ")
        + b.text(f" — {usage.meaning}")
        for usage in found.usage
    ]
    top = b.text("/commits", bold=True) + b.text(" takes any of these, in any order. Each narrows the others.")
    return b.rich(b.line(top), b.bullets(rows)) + b.context(
        "With nothing after it, it shows what this channel follows."
    )


def areas(wording: Wording, found: Activity) -> Json:
    return b.message(count(len(found.areas), "area"), _areas(wording, found))


def _areas(wording: Wording, found: Activity) -> list[Json]:
    if not found.areas:
        return b.rich(b.line(b.text("No areas are configured. Paths and words work without them.")))

    def row(area: AreaActivity) -> Inline:
        aliases = f" ({some(area.aliases, 3)})" if area.aliases else ""
        recent = f"{area.week:,} in 7 days, {area.month:,} in 30" if area.month else ""
        latest = f"last on {day(area.latest, found.zone)}" if area.latest else "no commits yet"
        facts = [area.repo * wording.has_several_repos, recent or latest, some(area.channels, 2)]
        return b.text(area.name, bold=True) + b.text(aliases + "".join(f" · {fact}" for fact in facts if fact))

    ordered = sorted(found.areas, key=lambda area: (-area.month, -(area.latest or 0)))
    rest = [area.name for area in ordered[_AREAS_SHOWN:]]
    top = b.line(b.text(count(len(ordered), "area"), bold=True) + b.text(", the busiest first"))
    return b.rich(top, b.bullets(map(row, ordered[:_AREAS_SHOWN]))) + b.context(
        f"Also {some(rest, 60, 30)}" if rest else None
    )


def subscribed(wording: Wording, found: Subscribed, is_direct: bool) -> Json:
    who = "You" if is_direct else "This channel"
    verb = ("already follow" if found.was_already else "now follow") + ("" if is_direct else "s")
    cadence = found.subscription.cadence
    how = (
        "as commits land"
        if cadence == "live"
        else f"in a {cadence} digest, {wording.config.schedule.describe(cadence)}"
    )
    rate = f"{found.per_week:,.0f}" if found.per_week >= 10 else f"{found.per_week:.1f}".removesuffix(".0")
    volume = f"Over the last 12 weeks that would have been {rate} commit{'s' * (rate != '1')} a week."
    dead = [describe_term(term) for clause in found.unmatched for term in clause.terms]
    notes = [volume, f"Nothing has matched {some(dead, 4, 130)} so far." if dead else ""]
    notes.append("It covers public repositories only." if found.subscription.public_only else "")
    subject = b.clip(wording.filter(found.spelt_out), 600)
    top = b.text(f"{who} {verb} ") + b.text(subject, bold=True) + b.text(f" {how}.\n{' '.join(filter(None, notes))}")
    return b.message(f"{who} {verb} {subject}", b.rich(b.line(top)))


def following(wording: Wording, found: Following) -> Json:
    stopped = f"Stopped following {wording.subject(each.filter for each in found.removed)}." if found.removed else None
    headline = "Followed here" if found.subscriptions else "Nothing is followed here. Start with /commits subscribe."
    top = b.line(
        b.joined([b.text(found.note or stopped or ""), b.text(headline, bold=bool(found.subscriptions))], "\n")
    )
    return b.message(found.note or stopped or headline, b.rich(top) + _subscriptions(wording, found.subscriptions))


def _subscriptions(wording: Wording, subscriptions: Sequence[Subscription]) -> list[Json]:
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
            str(subscription.id),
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


def home(wording: Wording, activity: Activity, watches: Sequence[Subscription], usage: Help) -> Json:
    hint = f"None yet. Type /commits subscribe {usage.area or 'src/'} in the Messages tab to get commits as a DM."
    blocks = _areas(wording, activity) + _title("Your watches")
    blocks += _subscriptions(wording, watches) or b.context(hint)
    return {"type": "home", "blocks": [*blocks, _DIVIDER, *_usage(usage)]}


def _title(words: str) -> list[Json]:
    return [_DIVIDER, *b.rich(b.line(b.text(words, bold=True)))]


def closed_home(reason: str) -> Json:
    return {"type": "home", "blocks": b.rich(b.line(b.text(reason)))}
