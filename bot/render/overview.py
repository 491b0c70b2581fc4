"""Answers about the bot itself: help, areas and the Home tab."""

from collections.abc import Sequence

from bot.core.index.subscriptions import Subscription
from bot.core.reports.results import Activity, AreaActivity, Help
from bot.render import blocks as b
from bot.render import following
from bot.render.blocks import Inline, Json
from bot.render.moves import whereabouts
from bot.render.phrases import count, day, some
from bot.render.wording import Wording

_MOVES_SHOWN = 2
_AREAS_SHOWN = 40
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
        where = area.repo or count(len(area.repos), "repository", "repositories")
        facts = [where if wording.has_several_repos else "", recent or latest, some(area.channels, 2)]
        top = b.text(area.name, bold=True) + b.text(aliases + "".join(f" · {fact}" for fact in facts if fact))
        moves = [
            whereabouts(each, most=2) + ("" if area.repo else f" ({each.repo})") for each in area.moves[:_MOVES_SHOWN]
        ]
        moves += [f"and {len(area.moves) - _MOVES_SHOWN:,} more have moved"] if area.moves[_MOVES_SHOWN:] else []
        return top + b.text("".join(f"\n{line}" for line in moves), italic=True)

    ordered = sorted(found.areas, key=lambda area: (-area.week, -area.month, -(area.latest or 0)))
    rest = [area.name for area in ordered[_AREAS_SHOWN:]]
    order = "the busiest" if ordered[0].month else "the most recently changed"
    top = b.line(b.text(count(len(ordered), "area"), bold=True) + b.text(f", {order} first"))
    return b.rich(top, b.bullets(map(row, ordered[:_AREAS_SHOWN]))) + b.context(
        f"Also {some(rest, 60, 30)}" if rest else None
    )


def home(wording: Wording, activity: Activity, watches: Sequence[Subscription], usage: Help) -> Json:
    hint = f"None yet. Type /commits subscribe me to {usage.area or 'src/'} to get commits as a DM."
    blocks = _areas(wording, activity) + _title("Your watches")
    blocks += following.listed(wording, watches, is_personal=True) or b.context(hint)
    return {"type": "home", "blocks": [*blocks, _DIVIDER, *_usage(usage)]}


def _title(words: str) -> list[Json]:
    return [_DIVIDER, *b.rich(b.line(b.text(words, bold=True)))]


def home_with(problem: Json | None, view: Json | None) -> Json:
    """The Home tab has no other way to tell of a failure."""
    return {"type": "home", "blocks": [block for part in (problem, view) if part for block in part["blocks"]]}
