"""The lines above an answer that say how its question was taken."""

from collections.abc import Iterable

from bot.core.language.typed_question import TypedQuestion
from bot.core.reports.results import Remarks
from bot.render import blocks as b
from bot.render.blocks import Json
from bot.render.moves import whereabouts
from bot.render.phrases import count, some

_MOVES_SHOWN = 3


def quoted(words: Iterable[str]) -> str:
    return some([f"“{b.clip(word, 60)}”" for word in words], 6, 130)


def with_remarks(made: Json, remarks: Remarks) -> Json:
    lines = [_searched(remarks)] if remarks.loose else []
    if remarks.set_aside:
        lines.append(f"I left out {quoted(remarks.set_aside)}. To look for a word, put it in quotes.")
    lines += [f"{whereabouts(each)}." for each in remarks.moves[:_MOVES_SHOWN]]
    if remarks.unread:
        lines.append(f"I have not read all of {some(remarks.unread, 3, 130)} yet, so commits may be missing here.")
    if not lines:
        return made
    offers = [
        b.button(f"Without {quoted(each.words)}", "ask", TypedQuestion(each.question))
        for each in remarks.alternatives
        if each.total
    ]
    if remarks.with_moves:
        offers.append(b.button("Include those places", "ask", TypedQuestion(remarks.with_moves)))
    blocks = made["blocks"]
    has_buttons = blocks[-1]["type"] == "actions"
    buttons = (
        [each | {"action_id": each["action_id"].partition(":")[0]} for each in blocks[-1]["elements"]]
        if has_buttons
        else []
    )
    note = b.rich(b.line(b.text("\n".join(lines), italic=True)))
    return made | {"blocks": note + (blocks[:-1] if has_buttons else blocks) + b.actions(*buttons, *offers)}


def _searched(remarks: Remarks) -> str:
    noun = ("person", "people") if remarks.counts_people else ("commit", "commits")
    *singly, altogether = remarks.alternatives
    totals = [f"Without {quoted(each.words)}: {count(each.total, *noun)}." for each in singly if each.total]
    totals.append(f"Without {'it' if len(remarks.loose) == 1 else 'them'}: {count(altogether.total, *noun)}.")
    return f"I looked for {quoted(remarks.loose)} in messages and paths. {' '.join(totals)}"
