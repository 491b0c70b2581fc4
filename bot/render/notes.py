"""Release notes: in Slack a page at a time, and whole in a terminal or as Markdown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from bot.core.commits.breaking import breaking_footer
from bot.core.commits.conventions import without_review
from bot.core.commits.stock_merges import has_stock_title
from bot.core.reports.note_sections import Chore, Note, Notes, Section
from bot.render import blocks as b
from bot.render import code, markdown
from bot.render.blocks import Inline, Json
from bot.render.digests import ROUTINE_NOUNS
from bot.render.phrases import MAX_NAME, count, dotted, some
from bot.render.sharing import share_button
from bot.render.terms import period
from bot.render.wording import Wording, author, title_of

_HEADINGS: dict[Section, str] = {
    "breaking": "Breaking changes", "features": "Features", "fixes": "Fixes", "other": "Other changes",
    "routine": "Routine",
}  # fmt: skip
_CHORES: dict[Chore, str] = {**dict(ROUTINE_NOUNS.items()), "upkeep": "test, CI or housekeeping change"}
_NAMES_IN_A_LINE = 60
_BREAKS_SHOWN = 10
# What a page's lines may take of a message. The rest is for its title, its buttons and what sharing adds.
_PAGE_SIZE = b.MAX_MESSAGE_SIZE - 3500
_HEADINGS_ON_A_PAGE = 30


class _Line(NamedTuple):
    heading: str
    topic: str | None
    words: Inline

    @property
    def headings(self) -> tuple[str, str | None]:
        return self.heading, self.topic


def _title(wording: Wording, found: Notes) -> str:
    return dotted("Release notes", wording.subject(found.restated.filters), period(found.restated))


def _lines(wording: Wording, found: Notes) -> Iterator[_Line]:
    for section, topics in found.sections.items():
        for title, notes in topics:
            topic = b.clip(title, 80) if title else "General" if topics[1:] else None
            yield from (_Line(_HEADINGS[section], topic, _note(wording, note, section)) for note in notes)
    chores = [count(len(entries), _CHORES[chore]) for chore, entries in found.routine.items()]
    if chores:
        yield _Line("Not listed", None, b.text(f"Routine: {', '.join(chores)}"))
    if found.reverted:
        yield _Line("Not listed", None, b.text(f"{count(found.reverted, 'commit')} that reverted or were reverted"))
    if found.had_before:
        yield _Line("Not listed", None, b.text(f"{count(found.had_before, 'change')} that an earlier version has too"))
    names = [b.clip(name, MAX_NAME) for name, _ in found.contributors]
    for lead_in, people in (("", names), ("First commit from ", [b.clip(n, MAX_NAME) for n in found.first_timers])):
        for start in range(0, len(people), _NAMES_IN_A_LINE):
            yield _Line("Contributors", None, b.text(lead_in + ", ".join(people[start : start + _NAMES_IN_A_LINE])))


def _note(wording: Wording, note: Note, section: Section) -> Inline:
    entry = note.entries[0]
    commit, first = entry.commit, note.told_by
    title = (wording.gist(first) or title_of(commit)) if first.is_merge or has_stock_title(first) else title_of(first)
    reference = wording.reference(entry.reviewed_merge or commit)
    people = some(list(dict.fromkeys(map(author, note.entries))), 3)
    line = b.prose(b.clip(without_review(title), 300) or title) + b.text(" (") + reference
    line += b.text(") · " + dotted(people, wording.repo(commit.repo)))
    if section == "breaking" and (footer := breaking_footer(commit)) and (how := wording.quote(commit, footer)):
        line += b.text(" — ") + how
    return b.joined([line, code.names(entry, _BREAKS_SHOWN)], " — ")


def _markdown(lines: Sequence[_Line], before: _Line | None = None) -> Iterator[str]:
    """Each line with the headings that it opens."""
    for line in lines:
        is_new = before is None or before.heading != line.heading
        opening = f"\n## {line.heading}\n" if is_new else ""
        if line.topic and (is_new or (before and before.topic != line.topic)):
            opening += f"\n### {markdown.line(b.text(line.topic))}\n"
        yield (opening and opening + "\n") + f"- {markdown.line(line.words)}\n"
        before = line


def _as_blocks(lines: Sequence[_Line]) -> list[Json]:
    return [
        block
        for (heading, topic), run in groupby(lines, lambda line: line.headings)
        for block in b.rich(
            b.line(b.text(heading, bold=True) + b.text(f" · {topic}" if topic else "")),
            b.bullets(line.words for line in run),
        )
    ]


def document(wording: Wording, found: Notes, as_markdown: bool) -> str:
    lines, title = list(_lines(wording, found)), _title(wording, found)
    if as_markdown:
        return f"# {markdown.line(b.text(title))}\n" + "".join(_markdown(lines)).rstrip()
    return b.as_text({"blocks": b.context(title) + _as_blocks(lines)})


def notes(wording: Wording, found: Notes) -> Json:
    lines, title, typed = list(_lines(wording, found)), _title(wording, found), found.typed
    skip = min(typed.skip, max(0, len(lines) - 1))
    if typed.as_markdown:
        pieces = list(_markdown(lines))
        pieces[:1] = [f"# {markdown.line(b.text(title))}\n{piece}" for piece in pieces[:1]]
        starts = _page_starts(lines, lambda place: b.size(pieces[place]))
    else:
        starts = _page_starts(lines, lambda place: b.size(b.line(lines[place].words)))
    page = sum(start <= skip for start in starts) - 1
    start, end = starts[page], [*starts, len(lines)][page + 1]
    if typed.as_markdown:
        body = b.rich(b.preformatted("".join(pieces[start:end]).strip()))
    else:
        body = _as_blocks(lines[start:end])
    other_form = replace(typed, skip=0, as_markdown=not typed.as_markdown)
    buttons = b.actions(
        share_button(typed),
        b.button("Next part", "ask", replace(typed, skip=end)) if end < len(lines) else None,
        b.button("Previous part", "ask", replace(typed, skip=starts[page - 1])) if page else None,
        b.button("Formatted" if typed.as_markdown else "Markdown", "ask", other_form),
    )
    tally = count(len(found.covered), "commit") + (f" · part {page + 1} of {len(starts)}" if starts[1:] else "")
    return b.message(title, b.header(title) + b.context(tally) + body + buttons)


def _page_starts(lines: Sequence[_Line], size_of: Callable[[int], int]) -> list[int]:
    heading_size = _PAGE_SIZE // _HEADINGS_ON_A_PAGE
    starts, used = [0], 0
    for place, line in enumerate(lines):
        size = size_of(place) + (heading_size if not place or line.headings != lines[place - 1].headings else 1)
        if used and used + size > _PAGE_SIZE:
            starts.append(place)
            used = heading_size
        used += size
    return starts
