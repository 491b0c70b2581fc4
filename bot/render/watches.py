"""Messages about a watched change."""

from collections.abc import Mapping, Sequence
from typing import assert_never

from bot.core.query.query import Filter
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.watch import Development, Landed, Released, Sequel
from bot.render import blocks as b
from bot.render.blocks import Inline, Json
from bot.render.phrases import some
from bot.render.wording import Wording, passive

_RECALLED = 5
_GONE = "no longer on any branch that I follow"


def news(wording: Wording, development: Development) -> Json:
    commit, what = development.change.commit, development.what
    line = wording.title(commit, linked=True, bold=True) + b.text("\n") + b.text("Watched here: ", italic=True)
    line += _happened(wording, development)
    reason: Inline = []
    if isinstance(what, Sequel):
        line += b.text(": ") + wording.title(what.by, linked=True)
        reason = wording.summary(what.by) if what.link.kind == "reverts" and not development.is_taken_back else []
    short = wording.reference(commit) + b.text(" ") + _happened(wording, development)
    return b.message(b.words_of(short), b.rich(b.line(line), b.quote(reason)))


def _happened(wording: Wording, development: Development) -> Inline:
    commit, is_taken_back = development.change.commit, development.is_taken_back
    match what := development.what:
        case Landed() if development.turn:
            return b.text(f"is {_GONE}" if is_taken_back else "is back on a branch")
        case Landed():
            return b.text("landed as ") + b.text(commit.short_sha, wording.url(commit), code=True)
        case Sequel():
            said = b.text(f"{passive(what.link)} ") + wording.reference(what.by)
            return b.text("was ") + said + b.text(f", which is {_GONE}") if is_taken_back else said
        case Released() if is_taken_back:
            return b.text(f"is no longer in {b.clip(what.release, 80)}: that tag was moved or deleted")
        case Released():
            url = wording.hosts[commit.repo].tag(what.release)
            through = b.text(", as ") + wording.reference(what.through) if what.through else []
            return b.text("released in ") + b.text(b.clip(what.release, 80), url) + through
        case _:
            assert_never(what)


def doubt(wording: Wording, text: str, unknown: Sequence[Filter]) -> Json:
    opening = "Nothing is subscribed yet."
    said = (
        f"{opening} No commit has the number {some([wording.filter(each) for each in unknown], 5)}."
        " If it is a review that has not landed, I can wait for it."
    )
    anyway = b.button("Subscribe anyway", "ask", TypedQuestion(text, is_confirmed=True))
    return b.message(opening, b.rich(b.line(b.text(said))) + b.actions(anyway))


def watching(
    wording: Wording, so_far: Mapping[Filter, Sequence[Development]], was_already: bool, is_personal: bool
) -> Json:
    when = "already" if was_already else "now"
    opening = f"You {when} watch, in your DM with me:" if is_personal else f"This channel {when} watches:"
    rows = []
    for clauses, past in so_far.items():
        if past:
            recalled = b.joined((_happened(wording, each) for each in past[-_RECALLED:]), ", ")
            rows.append(wording.title(past[0].change.commit, linked=True) + b.text("\nSo far: ") + recalled)
        else:
            hope = "no commit has that number yet. If it is a review, I will say when it lands."
            rows.append(b.text(f"{wording.filter(clauses)}: {hope}"))
    promise = "I will say when it is reverted, relanded, fixed, copied or released."
    return b.message(opening, b.rich(b.line(b.text(opening)), b.bullets(rows), b.line(b.text(promise))))
