"""Compares what each channel has been told of a commit with what is true of it now."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.index.postings import NOTHING, repo_label, union
from bot.core.links.link import LINKS
from bot.core.links.story import Web
from bot.services.history.entries import load_entries
from bot.services.history.scope import Scope
from bot.services.subscriptions.filters import filters_of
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
    """A commit is gone once it is on no branch, or is off the one that the channel heard of it for."""
    dropped, found = repos.load_dropped(scope.connection, repo), ForcePushes({}, {})
    off_its_own = BitMap(
        [row.commit_id for row in rows if row.commit_id in dropped.get(row.branch or "", ()) and row.branch]
    )
    if off_its_own:  # unless the channel follows it somewhere else too
        own = scope.context.subscriptions(scope.history).of(Addresses(scope.connection).of(channel))
        filters = filters_of(scope, (each for each in own if not each.is_of_a_change), "live")
        off_its_own -= scope.find(filters, off_its_own & scope.stored)
    for row in rows:
        number = row.commit_id
        if number in scope.stored and number not in off_its_own:
            if row.is_removed:
                is_on_its_own = row.branch and number not in dropped.get(row.branch, ())
                found.back[number] = row.branch if is_on_its_own else scope.repos[repo].branch_with(number)
        elif not row.is_removed and (names := [name for name, ids in dropped.items() if number in ids]):
            found.gone[number] = row.branch if row.branch in names else scope.repos[repo].default_first(names)[0]
    return found


def true_marks(scope: Scope, ids: BitMap) -> dict[int, str]:
    """Of those whose links are known. A post is left as it is while its own commit is gone."""
    known = (name for name in scope.repos if scope.history.derivation_in_use("links", name) is not None)
    ids = ids & scope.stored & union(scope.with_label(repo_label(name)) for name in known) if ids else ids
    return {entry.commit.id: entry.marks for entry in load_entries(scope, ids, with_paths=False)} if ids else {}


def has_stale_marks(row: Heard, marks: dict[int, str]) -> bool:
    return row.commit_id in marks and marks[row.commit_id] != (row.marks or "")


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
            marks = true_marks(scope, latest)
            for channel, rows in heard.of_commits(scope.connection, latest).items():
                found[channel].update(row.commit_id for row in rows if has_stale_marks(row, marks))
        return {channel: ids for channel, ids in found.items() if ids}

    def _note_changes(self, scope: Scope) -> None:
        lines: dict[tuple[str, ...], BitMap] = {("stored",): scope.stored, ("tagged",): scope.tagged}
        lines |= {
            (repo, name): ids for repo, each in scope.repos.items() for name, ids in each.on_branches("*").items()
        }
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
            links, changed = list(Web(changed, findings().links).links), BitMap()
        else:
            return
        self._lines, self._derivations = lines, derivations
        if ends := changed | BitMap([end for link in links for end in (link.source, link.target)]):
            self._linked.update([row.commit_id for rows in heard.of_commits(connection, ends).values() for row in rows])
