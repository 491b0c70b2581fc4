"""Release notes: every change of a range once, in sections, by topic."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import heading, own_words, title_tags
from bot.core.commits.files import is_build_file, is_document, is_test, short_folder, source_files
from bot.core.commits.kinds import says_fix
from bot.core.commits.stock_merges import has_stock_title, own_title, request_title
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.digest import Change
from bot.core.reports.entry import Entry
from bot.core.reports.relevance import Routine
from bot.core.reports.results import Restatement

Section = Literal["breaking", "features", "fixes", "other", "routine"]
SECTIONS: tuple[Section, ...] = get_args(Section)
Chore = Routine | Literal["upkeep"]

_UNGROUPED_UP_TO = 7
_SMALLEST_TOPIC = 3
_WIDE = 15
_UPKEEP = {"chore", "ci", "test", "tests", "testing", "style", "lint", "release", "pre-commit"}
# Tags that say what kind of change it is, which its section already does.
_NO_TOPICS = {"feat", "feature", "fix", "bugfix", "bug", "hotfix", "chore", "refactor", "nfc", "wip", "minor"}
# Nor is the branch of a backport a topic.
_BRANCH = re.compile(r"(?:(?:backport|release|stable|branch)[ /-]*)?v?\d+(?:\.(?:\d+|x))+", re.IGNORECASE)
_OF_CI = re.compile(r"(?:^|/)\.?(?:github|gitlab|circleci|ci)/|^\.[^/]+$")
_MENDS = re.compile(
    r"(?:avoid|prevent|correct|guard|reject|repair|resolve|restore|preserve|respect|hono[u]?r|ensure|plug|stop|unbreak"
    r"|don'?t|do not|work ?around|add(?:s|ed)? missing)(?:e?s|e?d|ing|ly)?\b"
    r"|.*\b(?:and|of|several|minor|various|bug) fix(?:es)?\b",
    re.IGNORECASE,
)
_ADDS = re.compile(
    r"(?:add|implement|introduc|support|enabl|allow|expos|extend|teach|provid|generali[sz]|new|initial)"
    r"(?:e?s|e?d|e|ing)?\b(?! (?:(?!(?:and|with|for|to|in) )\S+ ){0,9}?"
    r"(?:tests?|testcases?|coverage|comments?|docs?|documentation|docstrings?|todo|notes?)\b)",
    re.IGNORECASE,
)
_RETOLD = re.compile(r"\b(?:re-?(?:vert|appl|land)|roll(?:ing)?[ -]?forward)", re.IGNORECASE)
_DOCUMENTS = {"doc", "docs", "documentation"}


class Note(NamedTuple):
    """One change: a commit, or all that one review brought."""

    entries: Sequence[Entry]
    # The commit whose title tells it: for a reland its original, and for a review of several their merge.
    told_by: Commit


class Topic(NamedTuple):
    title: str | None  # None for what has no topic of its own
    notes: list[Note]


@dataclass
class Notes:
    """What a range brought, for those who upgrade across it."""

    typed: TypedQuestion
    restated: Restatement
    # All but the routine one, and none that is empty.
    sections: dict[Section, list[Topic]]
    routine: dict[Chore, list[Entry]]
    contributors: list[tuple[str, int]]
    first_timers: list[str]
    # How many commits are left out: as reverted or their reverts, or as changes that the range's start already had.
    reverted: int
    had_before: int

    @property
    def covered(self) -> list[tuple[Section, Entry]]:
        told: list[tuple[Section, Entry]] = [
            (section, entry)
            for section, topics in self.sections.items()
            for topic in topics
            for note in topic.notes
            for entry in note.entries
        ]
        return told + [("routine", entry) for entries in self.routine.values() for entry in entries]


class _Filed(NamedTuple):
    note: Note
    topics: list[str]


def arrange(changes: Iterable[Change]) -> tuple[dict[Section, list[Topic]], dict[Chore, list[Entry]]]:
    """The changes are given oldest first, and keep that order within a topic."""
    reviews: dict[int, list[Change]] = defaultdict(list)
    for change in changes:
        merge = None if change.is_breaking else change.entry.reviewed_merge
        reviews[(merge or change.entry.commit).id].append(change)
    filed: dict[Section, list[_Filed]] = {section: [] for section in SECTIONS}
    routine: dict[Chore, list[Entry]] = defaultdict(list)
    for parts in reviews.values():
        entries = [change.entry for change in parts]
        lead = next((change for change in parts if not _is_routine(change)), None)
        if not lead:
            routine[parts[0].routine or "upkeep"] += entries
            continue
        told_by = lead.entry.merge if parts[1:] and lead.entry.merge else _original(lead.entry)
        filed[_section(lead, told_by, entries)].append(_Filed(Note(entries, told_by), _topics(lead)))
    return {section: _by_topic(notes, section) for section, notes in filed.items() if notes}, dict(routine)


def _original(entry: Entry) -> Commit:
    """A title such as `Revert "Revert "…""` tells a user nothing."""
    if entry.outgoing("relands") and _RETOLD.search(entry.commit.title):
        return entry.related.get(entry.story.steps[0].commit_id, entry.commit)
    return entry.commit


def _title(entry: Entry) -> str:
    commit = _original(entry)
    return request_title(commit) or commit.title


def _is_routine(change: Change) -> bool:
    title = _title(change.entry)
    kind, tags = heading(title).type, _tags(title)
    is_upkeep = kind in _UPKEEP if kind else bool(tags & _UPKEEP) and tags <= _UPKEEP | _NO_TOPICS
    return not change.is_breaking and bool(change.routine or is_upkeep or _are_only_checks(change.entry.commit.paths))


def _tags(title: str) -> set[str]:
    return {tag.casefold() for tag in title_tags(title)}


def _section(lead: Change, told_by: Commit, entries: Sequence[Entry]) -> Section:
    if lead.is_breaking:
        return "breaking"
    title = (request_title(told_by) or lead.entry.commit.title) if has_stock_title(told_by) else own_title(told_by)
    kind, tags = heading(title).type, _tags(title)
    is_prose = all(is_document(path) for entry in entries for path in entry.commit.paths) and lead.entry.commit.paths
    if lead.entry.is_removal or (kind is None and (is_prose or tags & _DOCUMENTS)):
        return "other"
    if kind:
        return "features" if kind == "feat" else "fixes" if kind == "fix" else "other"
    if says_fix(title) or tags & {"fix", "bugfix", "hotfix"} or _MENDS.match(own_words(title)):
        return "fixes"
    return "features" if _ADDS.match(own_words(title)) or tags & {"feat", "feature"} else "other"


def _are_only_checks(paths: Sequence[str]) -> bool:
    """Tests and CI, with the build files that list them."""
    return all(is_test(path) or is_build_file(path) or _OF_CI.search(path) for path in paths) and not all(
        map(is_build_file, paths)
    )


def _topics(change: Change) -> list[str]:
    """What it could be filed under, the most telling first: its own last tag, its areas, its folder."""
    relevance, title = change.relevance, _title(change.entry)
    kind = heading(title).type
    tags = ["docs"] if kind == "docs" else [tag for tag in reversed(title_tags(title)) if tag != relevance.tag]
    own = [tag for tag in tags if tag.casefold() not in _NO_TOPICS and not _BRANCH.fullmatch(tag)]
    # The one area that was asked for sets nothing apart, and a wide commit only passes through its areas.
    areas = relevance.here or relevance.elsewhere
    if len(relevance.here) == 1 or len(areas) > 2 or len(change.entry.commit.paths) > _WIDE:
        areas = []
    if own or kind:
        return [*own, *areas]
    files = source_files(relevance.files[:_WIDE])
    if files and all(map(is_document, files)):
        return ["docs"]
    folders = Counter(short_folder(path) for path in files if not is_document(path)).most_common(1)
    return [*areas, *(folder for folder, _ in folders if folder)]


def _key(topic: str) -> str:
    return topic.casefold().replace(" ", "").replace("-", "").replace("_", "")


def _by_topic(filed: Sequence[_Filed], section: Section) -> list[Topic]:
    """Each goes under the first of its topics that enough others share. The largest topic is first."""
    if len(filed) <= _UNGROUPED_UP_TO or section == "breaking":
        return [Topic(None, [each.note for each in filed])]
    spelling = {_key(topic): topic for topic, _ in Counter(t for e in filed for t in e.topics).most_common()[::-1]}
    options = [list(map(_key, each.topics)) for each in filed]
    sizes = Counter(topic for own in options for topic in set(own))
    # A topic that loses members to narrower ones may become too small itself, and then they move on.
    for _ in range(3):
        chosen = [next((topic for topic in own if sizes[topic] >= _SMALLEST_TOPIC), None) for own in options]
        sizes = Counter(filter(None, chosen)) + Counter(
            topic for own, pick in zip(options, chosen, strict=True) for topic in own if pick is None
        )
    members: dict[str | None, list[Note]] = defaultdict(list)
    for each, topic in zip(filed, chosen, strict=True):
        members[spelling[topic] if topic and sizes[topic] > 1 else None].append(each.note)
    return sorted((Topic(*item) for item in members.items()), key=lambda each: (not each.title, -len(each.notes)))
