"""One read of a git or Gitiles source: new commits, moved branches, new tags."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase

from pyroaring import BitMap

from bot.config import Config, Repo
from bot.core.commits.commit import Commit
from bot.core.errors import SourceError
from bot.core.index.postings import NOTHING, union
from bot.core.index.subscriptions import Subscription
from bot.core.language.query import has_kind
from bot.services.context import Context
from bot.services.intake import ingest, routing, tags
from bot.sources.source import ReadAgainError, Refs, Source, Tag
from bot.store import ancestry, commits, outbox, repos
from bot.store.leases import LeaseLostError
from bot.store.outbox import Item
from bot.store.repos import Ref
from bot.store.writer import CommitWriter


def open_source(config: Config, repo: Repo) -> Source:
    token = config.secrets.require(repo.token_env) if repo.token_env else None
    if repo.git:
        from bot.sources.git import GitSource

        return GitSource(config.location(repo.git), config.mirror(repo), token, repo.timeout)
    from bot.sources.gitiles import GitilesSource

    return GitilesSource(repo.gitiles or "", token, repo.timeout)


def followed_branches(repo: Repo, refs: Refs) -> dict[str, str]:
    """With the default branch first, since a commit lands when the first branch to be read brings it."""
    names = [name for name in refs.branches if is_followed(name, repo.branches, refs.default_branch)]
    if refs.branches and not names:
        wanted = f"none matches {', '.join(repo.branches)}" if repo.branches else "none is the default; set branches"
        raise SourceError(f"of the branches ({', '.join(list(refs.branches)[:5])}), {wanted}")
    return {name: refs.branches[name] for name in sorted(names, key=lambda name: name != refs.default_branch)}


def is_followed(branch: str, patterns: list[str], default: str | None) -> bool:
    patterns = [pattern.removeprefix("refs/heads/") for pattern in patterns]
    return any(fnmatchcase(branch, pattern) for pattern in patterns) if patterns else branch == default


def sync(
    context: Context, repo: Repo, source: Source, since: float, on_stored: Callable[[int], None] = lambda _: None
) -> bool:
    """Reads the source, or takes the outcome of any process's read begun after `since`. False if one is under way."""
    lease = f"source {repo.name}"
    if not context.leases.take(lease):
        return False
    try:
        read = _Read(context, repo, source, lease, on_stored)
        if (read.before.tried_at or 0) <= since:
            try:
                read.run()
            except ReadAgainError:
                _Read(context, repo, source, lease, on_stored).run()
        elif read.before.problem:
            raise SourceError(read.before.problem)
    except LeaseLostError:
        return False
    finally:
        context.leases.release(lease)
    return True


class _Read:
    def __init__(
        self, context: Context, repo: Repo, source: Source, lease: str, on_stored: Callable[[int], None]
    ) -> None:
        self._context, self._repo, self._source, self._lease, self._on_stored = context, repo, source, lease, on_stored
        self._began = time.time()
        with context.database.read() as connection:
            self.before = repos.load(connection, repo.name)
            self._tips = repos.load_refs(connection, repo.name, "branch")
            self._cursors = repos.load_refs(connection, repo.name, "cursor")

    @contextmanager
    def _writing(self) -> Iterator[CommitWriter]:
        with self._context.writing() as writer:
            yield writer
            # Last, so that a write longer than the lease renews it before anyone else can take it.
            self._context.leases.confirm(writer.connection, self._lease)

    def run(self) -> None:
        try:
            self._run()
        except SourceError as error:
            with self._writing() as writer:
                repos.save(writer.connection, self._repo.name, tried_at=self._began, problem=str(error))
            raise

    def _run(self) -> None:
        refs = self._source.refs()
        branches = followed_branches(self._repo, refs)
        if self._tips and not branches:
            raise SourceError("it has no branches any more")
        inputs = branches, refs.tags, refs.default_branch, self._repo.branches, self._repo.release_pattern
        fingerprint = hashlib.sha256(repr(inputs).encode()).hexdigest()
        has_changed = fingerprint != self.before.fingerprint or bool(self._cursors)
        if has_changed:
            for name, tip in branches.items():
                if name not in self._tips or self._tips[name].sha != tip:
                    self._read_branch(name, tip, refs)
        with self._writing() as writer:
            if has_changed:
                self._settle_branches(writer, branches, refs)
            repos.save(
                writer.connection, self._repo.name, default_branch=refs.default_branch,
                followed=json.dumps(self._repo.branches), read_at=self._began, tried_at=self._began, problem=None,
            )  # fmt: skip
        if has_changed:
            self._on_stored(0)
            self._read_tags(refs, branches, fingerprint)

    def _is_news(self, branch: str, refs: Refs) -> bool:
        """Not on the first read, nor for a branch that a change of configuration has just brought in."""
        return self.before.followed is not None and (
            branch in self._tips or is_followed(branch, json.loads(self.before.followed), refs.default_branch)
        )

    def _read_branch(self, name: str, tip: str, refs: Refs) -> None:
        own = [marks[name].sha for marks in (self._cursors, self._tips) if name in marks]
        others = [ref.sha for ref in [*self._cursors.values(), *self._tips.values()]]
        known = dict.fromkeys([*own, *others, *self._earlier_tips(name)])
        is_news = self._is_news(name, refs)
        earliest = int(self.before.read_at or 0) if is_news else 0
        for batch in self._source.commits(tip, list(known)):
            now = int(time.time())
            for commit in batch:
                commit.landed = min(max(commit.landed, earliest), now)
            with self._writing() as writer:
                added = ingest.store(self._context, writer, self._repo.name, batch, is_whole=True).commits
                if is_news:
                    on_branch = {name: BitMap([commit.id for commit in added])}
                    routing.announce(self._context, writer, added, on_branch, lambda f: not _names_a_branch(f))
                if reached := _last_on_mainline(batch):
                    self._cursors[name] = Ref(reached)
                    repos.save_refs(writer.connection, self._repo.name, "cursor", {name: Ref(reached)})
            self._on_stored(len(added))

    def _earlier_tips(self, branch: str) -> list[str]:
        """A force push can take the old tip away; one of these then saves reading all the history again."""
        if branch not in self._tips:
            return []
        with self._context.database.read() as connection:
            reach = ancestry.ancestors(connection, self._repo.name, self._tips[branch].bases)
            earlier = [reach[-back] for back in (10, 100, 1000) if back <= len(reach)]
            return [commit.sha for commit in commits.by_id(connection, earlier)]

    def _settle_branches(self, writer: CommitWriter, branches: dict[str, str], refs: Refs) -> None:
        """Moves the tips, and works out from the graph what each branch has gained and what all have lost."""
        connection, repo = writer.connection, self._repo.name
        ids = commits.ids_of(connection, repo, branches.values())
        if missing := [name for name, sha in branches.items() if sha not in ids]:
            raise SourceError(f"the tip of {missing[0]} vanished during the read")
        tips = {name: Ref(sha, (ids[sha],)) for name, sha in branches.items()}
        moved = {name: tip for name, tip in tips.items() if tip != self._tips.get(name)}
        reach = {name: ancestry.ancestors(connection, repo, tip.bases) for name, tip in tips.items()}
        old = {
            name: ancestry.ancestors(connection, repo, self._tips[name].bases) for name in moved if name in self._tips
        }
        live = union(reach.values())
        # A read that a crash cut short may have stored commits that no tip has reached since.
        cursors = commits.ids_of(connection, repo, [cursor.sha for cursor in self._cursors.values()])
        passed = (
            ancestry.ancestors(connection, repo, cursors.values()) if not live >= BitMap(cursors.values()) else NOTHING
        )
        seen = self.before.seen | live | passed
        gone = seen - live

        # A deleted branch is no force push: its commits leave the answers without a word.
        rewritten = (union(old.values()) | passed) & gone
        told = sorted(outbox.told_of(connection, list(rewritten))) if rewritten else []
        branch_of = {number: name for name, members in old.items() for number in members & rewritten}
        outbox.enqueue(
            connection, [Item(address, "gone", number, None, branch_of.get(number)) for address, number in told]
        )

        gained = union(reach[name] - old.get(name, self.before.seen) for name in moved if self._is_news(name, refs))
        returned = gained & self.before.gone
        routing.announce(self._context, writer, commits.by_id(connection, returned), reach)
        if any(map(_names_a_branch, self._context.subscriptions(writer).all)):
            routing.announce(
                self._context, writer, commits.by_id(connection, gained - returned), reach, _names_a_branch
            )

        seen.run_optimize()
        repos.save_refs(connection, repo, "branch", moved, self._tips.keys() - tips.keys())
        repos.save_refs(connection, repo, "cursor", {}, list(self._cursors))
        # Until the tags are read too, no state of the refs may pass for this one.
        unfinished = self.before.fingerprint and "tags to be read"
        repos.save(connection, repo, seen=seen, gone=gone, fingerprint=unfinished)

    def _read_tags(self, refs: Refs, branches: dict[str, str], fingerprint: str) -> None:
        """After the branches are settled, so that no trouble with tags holds up commits."""
        database, repo = self._context.database, self._repo
        last_read = (self.before.read_at or 0) if self.before.fingerprint else 0
        peeled = self._peeled(refs.tags)
        for changed in tags.changed_tags(database, repo, self._source, peeled, list(branches.values()), last_read):
            with self._writing() as writer:
                tags.save_tags(writer.connection, repo, changed)
        with self._writing() as writer:
            dropped = repos.load_refs(writer.connection, repo.name, "tag").keys() - peeled.keys()
            repos.save_refs(writer.connection, repo.name, "tag", {}, dropped)
            repos.save(writer.connection, repo.name, fingerprint=fingerprint)

    def _peeled(self, listed: dict[str, Tag]) -> dict[str, Tag]:
        """Each id that may be an annotated tag's costs a request, so the answers are kept."""
        repo, unsure = self._repo.name, {tag.sha for tag in listed.values() if not tag.is_peeled}
        if not unsure:
            return listed
        with self._context.database.read() as connection:
            unsure -= commits.ids_of(connection, repo, unsure).keys()
            known = repos.load_refs(connection, repo, "peeled")
        for sha in unsure - known.keys():
            if commit := self._source.peel(sha):
                known[sha] = Ref(commit)
                with self._writing() as writer:
                    repos.save_refs(writer.connection, repo, "peeled", {sha: known[sha]})
        return {
            name: Tag(known[tag.sha].sha if tag.sha in unsure else tag.sha, tag.time)
            for name, tag in listed.items()
            if tag.sha in known or tag.sha not in unsure
        }


def _names_a_branch(subscription: Subscription) -> bool:
    return has_kind(subscription.filter, "branch")


def _last_on_mainline(batch: list[Commit]) -> str | None:
    """All its ancestors are in this batch or an earlier one, so a read can resume from it."""
    return next((commit.sha for commit in reversed(batch) if commit.brought_by is None), None)
