"""Answers about commits: lists, who knows what, and questions that cannot be answered."""

from dataclasses import replace

from bot.core.query.timespans import Window
from bot.core.query.typed_question import PAGE_SIZE, TypedQuestion
from bot.core.reports.results import Experts, Listing, Restatement
from bot.render import blocks as b
from bot.render.blocks import Inline, Json
from bot.render.phrases import count, day, quoted, some
from bot.render.sharing import share_button
from bot.render.terms import describe_terms, period
from bot.render.wording import Wording

_PAGING = {
    "newest": ("Older", "Newer", "newest first"),
    "oldest": ("Newer", "Older", "oldest first"),
    "largest": ("Smaller", "Larger", "most files first"),
}


def problem(words: str, suggestion: str | None = None) -> Json:
    return b.message(words, b.rich(b.line(b.text(b.clip(words, 1500)))) + b.actions(_try(suggestion)))


def _try(suggestion: str | None) -> Json | None:
    return b.button(suggestion, "ask", TypedQuestion(suggestion)) if suggestion else None


def _heading(wording: Wording, restated: Restatement, tally: str) -> tuple[str, Json]:
    subject = wording.subject(restated.filters)
    facts = "".join(f" · {fact}" for fact in (period(restated), tally) if fact)
    return subject + facts, b.line(b.text(subject, bold=True) + b.text(facts))


def listing(wording: Wording, found: Listing) -> Json:
    wanted = min(found.total, found.count or found.total)
    tally = count(found.total, "commit") if found.total else "no commits"
    if wanted < found.total:
        tally = f"the {found.order} {wanted:,} of {tally}" if wanted > 1 else f"the {found.order} of {tally}"
    words, heading = _heading(wording, found.restated, tally)
    if not found.total:
        return b.message(words, _nothing(wording, found, heading))
    zone, now, typed = found.restated.zone, found.restated.now, found.typed
    rows = wording.rows(found.entries, lambda entry: (day(entry.commit.landed, zone, now), wording.place(entry.commit)))
    end = typed.skip + len(found.entries)
    onward_label, back_label, order = _PAGING[found.order]
    back = b.button(back_label, "ask", replace(typed, skip=max(0, typed.skip - PAGE_SIZE))) if typed.skip else None
    onward = b.button(onward_label, "ask", replace(typed, skip=end)) if end < wanted else None
    is_plain = not (back or onward) and found.order == "newest"
    progress = f"{typed.skip + 1:,}–{end:,} of {wanted:,}, {order}" if rows and not is_plain else None
    buttons = b.actions(share_button(typed), onward, back)
    return b.message(words, b.rich(heading, b.bullets(rows)) + b.context(progress) + buttons)


def _nothing(wording: Wording, found: Listing, heading: Json) -> list[Json]:
    lines: list[Inline] = []
    buttons = [_try(found.suggestion)]
    if found.is_removed:
        lines.append(b.text("That commit is on no followed branch any more."))
    elif found.of_names:
        lines += map(b.text, found.of_names)
    elif found.unmatched:
        lines.append(b.text(f"Nothing in the history matches {some(describe_terms(found.unmatched), 6, 130)}."))
    elif last := found.last_match:
        when = day(last.landed, found.restated.zone, found.restated.now)
        which = "The last match before then" if found.has_later_matches else "The last match"
        lines.append(b.text(f"{which} landed on {when}: ") + wording.title(last, linked=True))
        buttons.append(b.button("Show that commit", "ask", TypedQuestion(last.sha)))
        buttons.append(b.button("Show all history", "ask", replace(found.typed, window=Window(), skip=0, as_list=True)))
    elif sum(map(len, found.restated.filters)) > 1 and not found.closest:
        lines.append(b.text("No commit matches all of these at once. Try leaving one out."))
    if found.suggestion:
        lines.append(b.text("Did you mean ") + b.text(found.suggestion, code=True) + b.text("?"))
    elif not (found.last_match or found.is_removed or found.closest or found.of_names):
        lines.append(b.text("To see what you can ask, ask me for ") + b.text("help", code=True) + b.text("."))
        buttons.append(_try("help"))
    if found.closest:
        lines.append(b.text("No commit has all of those words. These are the closest:"))
    zone, now = found.restated.zone, found.restated.now
    rows = [
        wording.row(entry, day(entry.commit.landed, zone, now), f"has {quoted(words)}")
        for entry, words in found.closest
    ]
    return b.rich(heading, b.line(b.joined(lines, "\n")), b.bullets(rows)) + b.actions(*buttons)


def experts(wording: Wording, found: Experts) -> Json:
    tally = f"{count(found.commits, 'commit')} by {count(found.total, 'person', 'people')}"
    words, heading = _heading(wording, found.restated, tally)
    zone, now = found.restated.zone, found.restated.now
    rows = [
        b.text(b.clip(person.name, 80), bold=True)
        + b.text(
            f" · {count(person.commits, 'commit')}"
            + (f", latest {day(person.latest, zone, now)}" if person.latest else "")
        )
        for person in found.people
    ]
    note = "Who knows it best, with recent work counting more:" if found.total else "Only bots have touched it."
    return b.message(
        words, b.rich(heading, b.line(b.text(note)), b.bullets(rows)) + b.actions(share_button(found.typed))
    )
