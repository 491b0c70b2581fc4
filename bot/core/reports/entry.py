"""A commit with what is known about it, as every message shows it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bot.core.code.summary import Summary
from bot.core.commits.commit import Commit
from bot.core.commits.conventions import Review, review_of
from bot.core.commits.people import People
from bot.core.links.link import LINKS, Link, LinkKind
from bot.core.links.story import Step, Story
from bot.core.reports.relevance import Relevance


class Shipping(NamedTuple):
    """Whether one release has a change."""

    release: str
    has_it: bool
    # The copy, reland or revert that decides it, where the commit itself does not.
    decided_by: Step | None
    missing_fixes: list[Commit]
    partial_reverts: list[int]


class NameEvent(NamedTuple):
    """A name came into the code or left it."""

    name: str
    event: Literal["added", "removed"]
    # What replaced one that left, or what one that came has replaced.
    other: str | None


# The end of the marks of a post that was made before its commit's diff was read.
UNREAD = " (code unread)"


@dataclass
class Entry:
    """A commit, and what became of its change."""

    commit: Commit
    people: People
    story: Story
    # The merge that brought it.
    merge: Commit | None = None
    # Those that have it at either end, oldest first.
    links: Sequence[Link] = ()
    # What happened after it on its own line of history: to its change, or for a revert, to the one that it took out.
    sequel: Sequence[Step] = ()
    # Every commit that these name, by id.
    related: Mapping[int, Commit] = field(default_factory=dict)
    is_standing: bool = True
    # Of the commits that fixed it, those that are no longer standing themselves.
    undone_fixes: Collection[int] = ()
    # Links are being worked out again, so it has none.
    is_provisional: bool = False
    # For "is it in 3.10?".
    shipping: Shipping | None = None
    # For "which release has these?": the first that has it.
    release: str | None = None
    # What its diff does. It is loaded for a post, a card, and any commit that it shows to be breaking.
    code: Summary | None = None
    is_code_unread: bool = False
    # For `added:` and `removed:`, the names that match.
    names: Sequence[NameEvent] = ()

    @property
    def author(self) -> str:
        return self.people.name_of(self.commit)

    @property
    def own_code(self) -> Summary:
        """Empty where none is known. A merge's diff is mostly the work of its commits."""
        return self.code if self.code and not self.commit.is_merge else Summary()

    @property
    def review(self) -> Review | None:
        """Its own, or that of the merge that brought it."""
        return review_of(self.commit) or (review_of(self.merge) if self.merge else None)

    @property
    def reviewed_merge(self) -> Commit | None:
        """The merge whose review it goes by, having none of its own."""
        return self.merge if self.merge and review_of(self.merge) and not review_of(self.commit) else None

    def outgoing(self, kind: LinkKind) -> list[Link]:
        return [link for link in self.links if link.kind == kind and link.source == self.commit.id]

    @property
    def whole_reverts(self) -> list[Link]:
        """Its links to what it takes out altogether."""
        return [link for link in self.outgoing("reverts") if link.nuance != "partial"]

    def targets(self, kind: LinkKind) -> list[Commit]:
        return [self.related[link.target] for link in self.outgoing(kind)]

    def sources(self, kind: LinkKind) -> list[Commit]:
        return [self.related[k.source] for k in self.links if k.kind == kind and k.target == self.commit.id]

    @property
    def is_removal(self) -> bool:
        """Whether it takes a change out. The revert of a revert puts one back."""
        return bool(self.outgoing("reverts")) and not self.outgoing("relands")

    def tells_of_target(self, link: Link) -> bool:
        """Whether a step of its sequel acts on the change that it took out, rather than on itself."""
        return self.is_removal and link.target != self.commit.id and link in (step.link for step in self.sequel)

    @property
    def is_calm(self) -> bool:
        """Whether it undoes something exactly, with no sign of trouble."""
        return self.is_removal and any(link.nuance == "calm" for link in self.outgoing("reverts"))

    @property
    def is_undone(self) -> bool:
        return not (self.is_standing or self.is_removal)

    @property
    def marks(self) -> str:
        """All that a post says of other commits, apart from its wording. The post is edited when this changes."""
        origins = (link for link in self.links if link.source == self.commit.id and link.kind != "mentions")
        later = (step.link for step in self.sequel if step.link and LINKS[step.link.kind].is_news)
        sequel = (link for link in later if link.kind != "fixes" or link.source not in self.undone_fixes)
        links = [f"{link.source} {link.kind} {link.target}" for link in (*origins, *sequel)]
        return ", ".join([*links, *(["undone"] if self.is_undone else [])]) + UNREAD * self.is_code_unread


class Upstream(NamedTuple):
    """What a bump of a submodule brought."""

    path: str
    url: str


class Announcement(NamedTuple):
    """A commit as one channel is told of it."""

    entry: Entry
    relevance: Relevance
    branch: str | None
    upstreams: Sequence[Upstream] = ()
