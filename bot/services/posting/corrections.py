"""Compares what each channel has been told of a commit with what is true of it now."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.index.postings import NOTHING, repo_label, union
from bot.core.links.link import LINKS
from bot.core.links.story import Web
from bot.core.reports.entry import UNREAD
from bot.services.history.entries import load_entries
from bot.services.history.scope import Scope
from bot.services.subscriptions.filters import filters_of, own_branches
from bot.store.delivery import heard
from bot.store.delivery.channels import Addresses
from bot.store.delivery.heard import Heard
from bot.store.facts import repos

# With more changed commits than these, it is quicker to look at all that have links.
_FEW = 2000
# New posts wait while so many are compared.
_AT_ONCE = 200


class ForcePushes(NamedTuple):
    """What a channel has yet to be told, each commit with its branch."""

    gone: dict[int, str | None]
    back: dict[int, str | None]


def is_read(scope: Scope, repo: str) -> bool:
    """Whether its branches can be believed. After a restore, a channel may know more than they do."""
    return not scope.context.repos[repo].is_polled or repos.load(scope.connection, repo).is_current


def force_pushes(scope: Scope, repo: str, channel: str, rows: Sequence[Heard]) -> ForcePushes:
    """A commit is gone once it is on no branch. One that was heard of for its branch, once it is off the channel's."""
    dropped, found, revisions = repos.load_dropped(scope.connection, repo), ForcePushes({}, {}), scope.repos[repo]
    followed, still_followed = set[str](), NOTHING
    if doubtful := BitMap([row.commit_id for row in rows if row.branch]) & union(dropped.values()):
        own = scope.context.subscriptions(scope.history).of(Addresses(scope.connection).of(channel))
        own = [each for each in own if each.cadence == "live" and not each.is_of_a_change]
        followed = {name for each in own for name in own_branches(scope.context, each, repo, dropped)}
        still_followed = scope.find(filters_of(scope, own, "live"), doubtful & scope.stored)
    for row in rows:
        number = row.commit_id
        names = revisions.default_first(name for name, ids in dropped.items() if number in ids)
        its_own = [name for name in names if row.branch and (name == row.branch or name in followed)]
        if number in scope.stored and (number in still_followed or not its_own):
            if row.is_removed:
                is_on_its_own = row.branch in revisions.branches and row.branch not in names
                found.back[number] = row.branch if is_on_its_own else revisions.branch_with(number)
        elif names and not row.is_removed:
            found.gone[number] = row.branch if row.branch in names else (its_own or names)[0]
    return found


def changed_marks(scope: Scope, rows: Sequence[Heard]) -> dict[Heard, str]:
    """The true ones, where a post shows others. It is left as it is while its commit is gone or has unknown links."""
    known = (name for name in scope.repos if scope.history.derivation_in_use("links", name) is not None)
    in_sight = BitMap([row.commit_id for row in rows]) & scope.stored
    in_sight &= union(scope.with_label(repo_label(name)) for name in known)
    found: dict[Heard, str] = {}
    for branch in {row.branch for row in rows}:
        alike = [row for row in rows if row.branch == branch and row.commit_id in in_sight]
        branches = {row.commit_id: branch for row in alike}
        marks = {entry.commit.id: entry.marks for entry in load_entries(scope, branches, False, branches)}
        # Code that is read again, or for the first time after an upgrade, makes no old post untrue.
        fitting = {number: (true, true.removesuffix(UNREAD)) for number, true in marks.items()}
        found |= {row: marks[row.commit_id] for row in alike if (row.marks or "") not in fitting[row.commit_id]}
    return found


class Checker:
    """Finds what has become untrue. It looks at everything once, and then only at what has changed since."""

    def __init__(self) -> None:
        self._lines: dict[tuple[str, ...], BitMap] = {}
        self._derivations: list[int | None] | None = None
        self._told: deque[BitMap] = deque()
        # Those yet to be looked at: for force pushes, and for marks.
        self._moved, self._linked = BitMap(), BitMap()

    def check_again(self, ids: Iterable[int]) -> None:
        """Something has just been said of these, and the truth may have changed since it was composed."""
        self._told.append(BitMap(ids))

    @property
    def has_more(self) -> bool:
        return bool(self._linked)

    def stale(self, scope: Scope) -> dict[str, set[int]]:
        """By channel. The scope must see every repository."""
        self._note_changes(scope)
        found: dict[str, set[int]] = defaultdict(set)
        for repo in scope.repos if self._moved else ():
            if (moved := self._moved & scope.with_label(repo_label(repo))) and is_read(scope, repo):
                self._moved -= moved
                for channel, rows in heard.of_commits(scope.connection, moved).items():
                    found[channel].update(*force_pushes(scope, repo, channel, rows))
        if latest := self._linked[-_AT_ONCE:]:
            self._linked -= latest
            told = heard.of_commits(scope.connection, latest).values()
            for row in changed_marks(scope, [row for rows in told for row in rows]):
                found[row.channel].add(row.commit_id)
        return {channel: ids for channel, ids in found.items() if ids}

    def _note_changes(self, scope: Scope) -> None:
        lines: dict[tuple[str, ...], BitMap] = {("stored",): scope.stored, ("tagged",): scope.tagged}
        lines |= {
            (repo, name): ids for repo, each in scope.repos.items() for name, ids in each.on_branches("*").items()
        }
        lines |= {(repo, "", "unread"): scope.history.lags.unread_code(repo) for repo in scope.repos}
        pairs = ((lines.get(key, NOTHING), self._lines.get(key, NOTHING)) for key in lines.keys() | self._lines.keys())
        told = [self._told.popleft() for _ in range(len(self._told))]
        changed = union([*told, *(now ^ then for now, then in pairs if now is not then)])
        derivations = [scope.history.derivation_in_use("links", repo) for repo in scope.repos]
        findings, connection = scope.history.findings, scope.connection
        if len(changed) > _FEW or derivations != self._derivations:
            changed = heard.with_a_sequel(connection)
            dropped = (ids for repo in scope.repos for ids in repos.load_dropped(connection, repo).values())
            self._moved |= union([changed, *dropped])
            links = [link for kind in LINKS if kind != "mentions" for link in findings().links_of_kind(kind)]
        elif changed:
            self._moved |= changed
            links = list(Web(changed, findings().links).links)
        else:
            return
        self._lines, self._derivations = lines, derivations
        linked = BitMap([end for link in links for end in (link.source, link.target)])
        told_of = (row for rows in heard.of_commits(connection, changed | linked).values() for row in rows)
        self._linked.update([row.commit_id for row in told_of if row.marks or row.commit_id in linked])
