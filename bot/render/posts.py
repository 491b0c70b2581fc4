"""What a channel is told as commits land."""

from collections.abc import Sequence
from itertools import groupby

from bot.core.commits.commit import Commit
from bot.core.commits.stock_merges import has_stock_title
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.entry import Announcement, Upstream
from bot.render import blocks as b
from bot.render import code
from bot.render.blocks import Inline, Json
from bot.render.phrases import count, dotted, some
from bot.render.wording import Wording, author, authors, file_names, title_of

# A list leaves room for the marks that later reverts add.
_LIST_SIZE = 9_000
LIST_LENGTH = 25
_NAMES_SHOWN = 5


def post(wording: Wording, told: Sequence[Announcement], total: int, position: int) -> Json:
    """One message of those that tell of `total` commits, starting at `position` among them."""
    if total == 1:
        return _routine(wording, told[0]) if told[0].relevance.routine else _single(wording, told[0])
    parts = []
    for merge, run in groupby(told, key=lambda each: each.entry.merge):
        parts += [b.line(wording.merge_title(merge, bold=True))] if merge else []
        if not merge and parts:
            parts.append(b.line(b.text("Then", bold=True)))
        parts.append(b.bullets(_row(wording, each) for each in run))
    if position:
        progress = f"{position + 1:,}–{position + len(told):,} of {total:,}"
        return b.message(f"Commits {progress}", b.rich(*parts) + b.context(progress))
    is_routine = len(told) == total and all(each.relevance.routine for each in told)
    areas = list(dict.fromkeys(name for each in told for name in each.relevance.here))
    heading = count(total, "routine commit" if is_routine else "commit")
    heading += f" in {some(areas, 3)}" if areas and len(told) == total else ""
    rest = f"{total - len(told):,} more in the thread" if total > len(told) else None
    if first := told[0].entry.merge:
        return b.message(f"{title_of(first)}: {heading}", b.rich(*parts) + b.context(dotted(heading, rest)))
    people = some(list(dict.fromkeys(author(each.entry) for each in told)), 3)
    top = b.line(b.text(heading, bold=not is_routine))
    return b.message(f"{heading}, by {people}", b.rich(top, *parts) + b.context(rest))


def as_many_as_fit(wording: Wording, told: Sequence[Announcement]) -> Sequence[Announcement]:
    """In one message: at least the first."""
    used = 0
    for number, each in enumerate(told[:LIST_LENGTH]):
        used += b.size(b.line(_row(wording, each)))
        if not number or told[number - 1].entry.merge is not each.entry.merge:
            used += b.size(wording.merge_title(each.entry.merge, bold=True)) + 200 if each.entry.merge else 150
        if number and used > _LIST_SIZE:
            return told[:number]
    return told[:LIST_LENGTH]


def _row(wording: Wording, told: Announcement) -> Inline:
    place = wording.place(told.entry.commit, told.branch)
    return wording.row(told.entry, place, is_routine=bool(told.relevance.routine))


def _single(wording: Wording, told: Announcement) -> Json:
    entry, relevance, commit = told.entry, told.relevance, told.entry.commit
    lines = [
        _merged_by(wording, entry.merge) if entry.merge else [],
        wording.title(commit, linked=True, bold=True, strike=entry.is_undone),
        b.text("↩ ") + links if (links := b.joined([wording.origin(entry), wording.fate(entry)])) else [],
        code.names(entry, _NAMES_SHOWN),
    ]
    also = ("also " if relevance.here else "in ") + some(relevance.elsewhere, 4) if relevance.elsewhere else ""
    facts = dotted(wording.place(commit, told.branch), _files(told), also)
    blocks = b.rich(b.line(b.joined(lines, "\n")), b.quote(wording.summary(commit)))
    return b.message(
        f"{author(entry)}: {title_of(commit)}",
        blocks + b.context(authors(entry), wording.sha_link(commit), facts, *upstream_links(told.upstreams)),
    )


def _merged_by(wording: Wording, merge: Commit) -> Inline:
    return b.text("" if has_stock_title(merge) else "Merged: ") + wording.merge_title(merge)


def _files(told: Announcement, named: bool = True) -> str:
    files, total = told.relevance.files, len(told.entry.commit.paths)
    if not files:
        return f"here by its tag [{b.clip(told.relevance.tag, 80)}]" if told.relevance.tag else "no files"
    share = count(total, "file") if len(files) == total else f"{len(files):,} of {total:,} files here"
    if not named:
        return share
    diff, here = told.entry.own_code, None if len(files) == total else set(files)
    return dotted(f"{share}: {code.functions(diff, here) or file_names(files)}", code.lines(diff, here))


def _routine(wording: Wording, told: Announcement) -> Json:
    entry, commit = told.entry, told.entry.commit
    merged = f"merged by “{title_of(told.entry.merge)}”" if told.entry.merge else ""
    facts = [title_of(commit), author(entry), wording.place(commit, told.branch), _files(told, named=False), merged]
    review = wording.review(commit)
    line = b.context(
        wording.sha_link(commit),
        dotted(*facts),
        b.small_link("review" if review[0] in commit.title else review[0], review[1]) if review and review[1] else None,
        *upstream_links(told.upstreams),
    )
    fate = b.rich(b.line(b.text("↩ ") + wording.fate(entry))) if wording.fate(entry) else []
    names = b.rich(b.line(code.names(entry, _NAMES_SHOWN)))
    return b.message(f"{author(entry)}: {title_of(commit)}", line + names + fate)


def upstream_links(upstreams: Sequence[Upstream]) -> list[Json]:
    return [b.small_link("upstream changes", each.url) for each in upstreams[:3]]


def flood(total: int, people: Sequence[str], browse: TypedQuestion) -> Json:
    """In place of a list that nobody would read."""
    heading = f"{count(total, 'commit')} landed at once"
    top = b.rich(b.line(b.text(heading, bold=True) + b.text(f"\nBy {some(people, 5)}.")))
    return b.message(heading, top + b.actions(b.button("Browse them", "ask", browse)))
