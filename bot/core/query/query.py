"""A question, parsed: the one form that commands, subscriptions and digests share."""

import json
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple, get_args

from bot.core.query.schedule import Cadence
from bot.core.query.timespans import Window

CodeKind = Literal["code", "added", "removed", "function", "line"]
TermKind = Literal["repo", "area", "owner", "flag", "author", "path", "branch", "range", "commit", "text"] | CodeKind
CODE_KINDS: tuple[CodeKind, ...] = get_args(CodeKind)
Order = Literal["newest", "oldest", "largest"]

# The ends of a range that are not typed as a name.
LAST_RELEASE = "last release"
RELEASE_BEFORE = "the release before"


class Term(NamedTuple):
    """A range's value is `FROM..TO`, either of which may be empty; a commit's is a SHA, `#number` or URL.

    A line's is `PATH:NUMBER`.
    """

    kind: TermKind
    value: str


class Clause(NamedTuple):
    """Holds for a commit that matches any of its terms, or when negated, none."""

    terms: tuple[Term, ...]
    negated: bool = False


# A commit matches when every clause holds.
Filter = tuple[Clause, ...]


@dataclass(frozen=True)
class Query:
    """A verb, the commits that it is about, and how many of them to give."""

    verb: str = "list"  # the name of a verb in the table
    filter: Filter = ()
    window: Window = field(default_factory=Window)
    cadence: Cadence | None = None
    in_release: str | None = None  # as in "is #123 in 3.10?"
    loose: tuple[str, ...] = ()  # the unquoted words that were left over, and are searched for
    is_personal: bool = False  # as in "subscribe me"
    is_all: bool = False  # as in "unsubscribe all"
    as_markdown: bool = False  # as in "notes as markdown"
    count: int | None = None  # as in "last 5"
    order: Order = "newest"
    set_aside: tuple[str, ...] = ()  # what was typed and has no bearing on the answer, which says so
    free_text: str = ""  # for a verb that takes it

    @property
    def has_period(self) -> bool:
        """Whether it gives a time or a range."""
        return self.window != Window() or has_kind(self.filter, "range")

    @property
    def is_of_some(self) -> bool:
        """Whether it asks for so many commits, or for those at one end: `last 5`, `the largest`."""
        return self.count is not None or self.order != "newest"

    def without(self, *words: str) -> "Query":
        """The same question without these left-over words."""
        gone = {Term("text", word) for word in words}
        kept = (clause._replace(terms=tuple(t for t in clause.terms if t not in gone)) for clause in self.filter)
        loose = tuple(word for word in self.loose if word not in words)
        return replace(self, filter=tuple(clause for clause in kept if clause.terms), loose=loose)


def only(kind: TermKind, *values: str, negated: bool = False) -> Clause:
    return Clause(tuple(Term(kind, value) for value in values), negated)


def terms_of(clauses: Filter, kind: TermKind) -> list[str]:
    """The values that are asked for, not those ruled out."""
    return [term.value for clause in clauses if not clause.negated for term in clause.terms if term.kind == kind]


def has_kind(clauses: Filter, *kinds: TermKind) -> bool:
    return any(term.kind in kinds for clause in clauses for term in clause.terms)


def goes_by_code(clauses: Filter) -> bool:
    """Whether a commit's diff can decide if it matches."""
    return has_kind(clauses, *CODE_KINDS) or any(("flag", "breaking") in clause.terms for clause in clauses)


def owner_name(text: str) -> str:
    """As the owners of a CODEOWNERS file are compared: `@org/team`, `@user` or an address, in lower case."""
    return (text if "@" in text else "@" + text).lower()


def names_branch(pattern: str, branch: str) -> bool:
    return fnmatchcase(branch.lower(), pattern.lower())


def same_filter(one: Filter, other: Filter) -> bool:
    """Whatever the order and case in which they were typed."""

    def essence(clauses: Filter) -> set[tuple[frozenset[tuple[str, str]], bool]]:
        return {
            (frozenset((kind, value.casefold().rstrip("/")) for kind, value in part), negated)
            for terms, negated in clauses
            for part in ([(term,) for term in terms] if negated else [terms])
        }

    return essence(one) == essence(other)


def dump_filter(clauses: Filter) -> str:
    return json.dumps(clauses)


def load_filter(text: str) -> Filter:
    return tuple(Clause(tuple(Term(*term) for term in terms), negated) for terms, negated in json.loads(text))
