"""The lines above an answer that say how its question was taken."""

from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.results import Remarks
from bot.render import blocks as b
from bot.render.blocks import Json
from bot.render.moves import whereabouts
from bot.render.phrases import count, quoted, some

_MOVES_SHOWN = 3


def remarks_text(remarks: Remarks) -> str:
    """Empty where there is nothing to remark."""
    lines = [_searched(remarks)] if remarks.loose else []
    if remarks.set_aside:
        lines.append(f"I left out {quoted(remarks.set_aside)}. To look for a word, put it in quotes.")
    lines += [f"{whereabouts(each)}." for each in remarks.moves[:_MOVES_SHOWN]]
    if remarks.unread:
        lines.append(f"I have not read all of {some(remarks.unread, 3, 130)} yet, so commits may be missing here.")
    if remarks.outdated:
        lines.append(f"{' '.join(remarks.outdated)} This answer uses what I knew before, so it may be out of date.")
    return b.words_of(b.text("\n".join(lines + remarks.of_code)))


def with_remarks(made: Json, remarks: Remarks) -> Json:
    if not (said := remarks_text(remarks)):
        return made
    offers = [
        b.button(f"Without {quoted(each.words)}", "ask", TypedQuestion(each.question))
        for each in remarks.alternatives
        if each.total
    ]
    if remarks.with_moves:
        offers.append(b.button("Include those places", "ask", TypedQuestion(remarks.with_moves)))
    *body, last = made["blocks"]
    ending = b.actions(*last["elements"], *offers) if last["type"] == "actions" else [last, *b.actions(*offers)]
    return made | {"blocks": b.rich(b.line(b.text(said, italic=True))) + body + ending}


def _searched(remarks: Remarks) -> str:
    noun = ("person", "people") if remarks.counts_people else ("commit", "commits")
    *singly, altogether = remarks.alternatives
    totals = [f"Without {quoted(each.words)}: {count(each.total, *noun)}." for each in singly if each.total]
    totals.append(f"Without {'it' if len(remarks.loose) == 1 else 'them'}: {count(altogether.total, *noun)}.")
    return f"I looked for {quoted(remarks.loose)} in messages and paths. {' '.join(totals)}"
