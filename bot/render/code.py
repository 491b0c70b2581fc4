"""What a diff does, in words: its size and functions, the names that came or went, and what it breaks."""

from collections import Counter
from collections.abc import Collection, Sequence

from bot.core.code.summary import Break, FileSummary, Summary
from bot.core.commits.files import is_test
from bot.core.reports.entry import Entry, NameEvent
from bot.render.blocks import Inline, joined, text

_NAMES_WIDTH = 70
_VERBS = {"feature": "removed feature ", "signature": "new signature of "}


def lines(code: Summary, paths: Collection[str] | None = None) -> str:
    """Of the whole commit, or of some of its files."""
    counted: Sequence[Summary | FileSummary]
    counted = [code] if paths is None else [file for file in code.files if file.path in paths]
    added, removed = sum(each.added for each in counted), sum(each.removed for each in counted)
    return f"+{added:,} −{removed:,}" if added or removed else ""


def functions(code: Summary, paths: Collection[str] | None = None, most: int = 3, width: int = _NAMES_WIDTH) -> str:
    """Those that changed most. A test's count only if nothing else has changed."""
    files = [file for file in code.files if paths is None or file.path in paths]
    sizes: Counter[str] = Counter()
    for file in [file for file in files if not is_test(file.path)] or files:
        sizes.update(file.functions)
    shown = [name for name, _ in sizes.most_common(most)]
    while len(shown) > 1 and sum(map(len, shown)) > width:
        shown.pop()
    return ", ".join(shown) + (" and more" if len(sizes) > len(shown) else "")


def names(entry: Entry, most: int = 3) -> Inline:
    """The names that were asked about, or else what it breaks."""
    told = {each.other for each in entry.names if each.event == "removed"}
    events = [each for each in entry.names if each.event == "removed" or each.name not in told]
    # What was renamed says most.
    events.sort(key=lambda each: not each.other)
    breaks = entry.code.breaks if entry.code and not events else []
    parts = [*map(_event, events[:most]), *map(_break, breaks[:most], [None, *breaks])]
    more = len(events) + len(breaks) - len(parts)
    return joined(parts, ", ") + text(f" and {more:,} more" if more else "")


def _event(event: NameEvent) -> Inline:
    if not event.other:
        return text(f"{event.event} ") + text(event.name, code=True)
    return _arrow(*((event.name, event.other) if event.event == "removed" else (event.other, event.name)))


def _break(found: Break, before: Break | None) -> Inline:
    """A verb serves all the names that follow it."""
    goes_on = before and (before.kind, not before.now) == (found.kind, not found.now)
    verb = text("" if goes_on else _VERBS.get(found.kind, f"{found.kind} "))
    name, place = text(found.name, code=True), text(f" in {found.file}" if found.file else "")
    if found.kind == "minimum":
        return name + text(f" raised to {found.now}")
    if found.now:
        return (
            text("" if goes_on or found.kind == "removed" else f"{found.kind} ") + _arrow(found.name, found.now) + place
        )
    return verb + name + place


def _arrow(old: str, new: str) -> Inline:
    return text(old, code=True) + text(" → ") + text(new, code=True)
