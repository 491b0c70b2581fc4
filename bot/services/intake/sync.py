"""One read of a git or Gitiles source: new commits, moved branches, new tags."""

import hashlib
import json
import time
from collections.abc import Callable

from bot.config import Config, Repo
from bot.core.areas.branches import takes_branch
from bot.core.errors import CommitcastError, SourceError, StoreError
from bot.services.context import Context
from bot.services.intake import branch_files, code, renames, rereading, tags
from bot.services.intake.branches import Advance
from bot.services.intake.reading import Reading, last_on_mainline
from bot.sources.source import ReadAgainError, Refs, Source, Tag
from bot.store.database.leases import LeaseLostError
from bot.store.facts import ancestry, commits, repos
from bot.store.facts.repos import Ref

# The clocks of replicas, and of committers, may differ by so many seconds without one being wrong.
_SKEW_SECONDS = 60
# A walk pays for each tip that it is told of. Past so many, it is cheaper to read a few stored commits again.
_KNOWN_BRANCHES = 50
# The diffs of a small push are read before it is announced. Any other's posts get their functions by an edit.
_FEW_COMMITS, _SECONDS_FOR_CODE = 100, 1.5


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
    return takes_branch(patterns, branch) if patterns else branch == default


def sync(
    context: Context, repo: Repo, source: Source, since: float, on_stored: Callable[[int], None] = lambda _: None
) -> bool:
    """Reads the source, or takes the outcome of any process's read begun after `since`. False if one is under way."""
    reading = Reading(context, repo, source, f"source {repo.name}")
    if not renames.is_ours(context, repo):
        raise SourceError("another configuration has renamed it, or given its name to another source")
    return context.leases.run(reading.lease, lambda: _read(reading, since, on_stored))


def _read(reading: Reading, since: float, on_stored: Callable[[int], None]) -> None:
    with reading.context.database.read() as connection:
        before = repos.load(connection, reading.repo.name)
    # A read that is dated in the future was made before the clock was set back, so it is no recent one.
    if since < (before.tried_at or 0) <= time.time():
        if before.problem:
            raise SourceError(before.problem)
        return
    began = time.time()
    try:
        renames.begin_afresh_if_unrelated(reading)
        try:
            _Read(reading, on_stored).run()
        except ReadAgainError:
            _Read(reading, on_stored).run()
    except (LeaseLostError, StoreError):
        raise
    except Exception as error:
        problem = str(error) if isinstance(error, CommitcastError) else "the read failed; the log has the details"
        with reading.writing() as writer:
            repos.save(writer.connection, reading.repo.name, tried_at=began, problem=problem)
        raise


class _Read:
    """Stores the new commits of each branch, then moves the branches, then places the tags."""

    def __init__(self, reading: Reading, on_stored: Callable[[int], None]) -> None:
        self._reading, self._on_stored = reading, on_stored
        self._context, self._repo, self._source = reading.context, reading.repo, reading.source
        self._writing, self._began = reading.writing, time.time()
        with self._context.database.read() as connection:
            self.before = repos.load(connection, self._repo.name)
        self._tips, self._cursors = reading.stored_refs("branch"), reading.stored_refs("cursor")

    def run(self) -> None:
        refs = self._source.refs()
        branches = followed_branches(self._repo, refs)
        if self._tips and not branches:
            raise SourceError("it has no branches any more")
        if (step := (self.before.read_at or 0) - self._began) > _SKEW_SECONDS:
            rereading.correct_times(self._reading, branches.values(), int(step))
        patterns = self._repo.branches, self._repo.release_pattern, self._repo.site.kind
        inputs: tuple[object, ...] = branches, refs.tags, refs.default_branch, sorted(refs.cuts), patterns
        if refs.default_branch not in branches and any(area.owners for area in self._repo.areas):
            inputs += (refs.branches.get(refs.default_branch or ""),)  # its CODEOWNERS counts all the same
        fingerprint = hashlib.sha256(repr(inputs).encode()).hexdigest()
        has_changed = fingerprint != self.before.fingerprint or bool(self._cursors)
        trouble, too_large = None, list[str]()
        if has_changed:
            rereading.deepen(self._reading, refs.cuts)
            for name, tip in branches.items():
                if name not in self._tips or self._tips[name].sha != tip:
                    self._read_branch(name, tip, refs)
            trouble, too_large = self._read_files(refs, branches)
            code.read_briefly(self._context, self._repo, self._source, _FEW_COMMITS, _SECONDS_FOR_CODE)
        with self._writing() as writer:
            if has_changed:
                news_branches = [name for name in branches if self._is_news(name, refs)]
                Advance(self._reading, writer, branches).settle(news_branches, refs.default_branch)
            if warning := trouble or "; ".join(too_large):
                repos.save(writer.connection, self._repo.name, warning=warning)
            repos.save(
                writer.connection, self._repo.name, default_branch=refs.default_branch,
                followed=json.dumps(self._repo.branches), read_at=self._began, tried_at=self._began, problem=None,
            )  # fmt: skip
        if has_changed:
            self._on_stored(0)
            self._read_tags(refs, branches, "files to be read" if trouble else fingerprint)

    def _read_files(self, refs: Refs, branches: dict[str, str]) -> tuple[str | None, list[str]]:
        """Before the commits are announced. Says what failed and which files are too large; neither holds them up."""
        if tip := refs.branches.get(refs.default_branch or "") or next(iter(branches.values()), None):
            try:
                is_whole = not refs.cuts and tip in branches.values()
                return None, branch_files.read_files(self._reading, tip, is_whole)
            except ReadAgainError:
                raise
            except SourceError as error:
                return f"cannot read CODEOWNERS, .mailmap or .gitmodules: {error}", []
        return None, []

    def _is_news(self, branch: str, refs: Refs) -> bool:
        """Not on the first read, nor for a branch that a change of configuration has just brought in."""
        return self.before.followed is not None and (
            branch in self._tips or is_followed(branch, json.loads(self.before.followed), refs.default_branch)
        )

    def _read_branch(self, name: str, tip: str, refs: Refs) -> None:
        own = [each[name].sha for each in (self._cursors, self._tips) if name in each]
        marks = self._tips | self._cursors
        others = [marks[each].sha for each in [refs.default_branch, *list(marks)[-_KNOWN_BRANCHES:]] if each in marks]
        known = list(dict.fromkeys([*own, *others, *self._earlier_tips(name)]))
        is_news = self._is_news(name, refs)
        if is_news and refs.cuts:
            rereading.read_around_the_cut(self._reading, tip, known)
        earliest, last_landed = int(self.before.read_at or 0) if is_news else 0, self._last_landed(name)
        for batch in self._source.commits(tip, known, is_news):
            now = int(time.time())
            # A clock that is behind what has landed already is wrong, and dates nothing.
            is_slow = now + _SKEW_SECONDS < last_landed
            for commit in batch:
                commit.landed = max(commit.landed, last_landed) if is_slow else min(max(commit.landed, earliest), now)
            with self._writing() as writer:
                added = writer.store(self._repo.name, batch, is_whole=not refs.cuts)
                if reached := last_on_mainline(batch):
                    self._cursors[name] = Ref(reached)
                    repos.save_refs(writer.connection, self._repo.name, "cursor", {name: Ref(reached)})
            self._on_stored(len(added))
            del batch, added  # or they are held while the next is read

    def _last_landed(self, branch: str) -> int:
        if branch not in self._tips:
            return 0
        with self._context.database.read() as connection:
            return commits.by_id(connection, self._tips[branch].bases[:1], with_paths=False)[0].landed

    def _earlier_tips(self, branch: str) -> list[str]:
        """A force push can take the old tip away; one of these then saves reading all the history again."""
        if branch not in self._tips:
            return []
        with self._context.database.read() as connection:
            reach = ancestry.ancestors(connection, self._repo.name, self._tips[branch].bases)
            earlier = [reach[-back] for back in (10, 100, 1000) if back <= len(reach)]
            return [commit.sha for commit in commits.by_id(connection, earlier)]

    def _read_tags(self, refs: Refs, branches: dict[str, str], fingerprint: str) -> None:
        """After the branches are settled, so that no trouble with tags holds up commits."""
        repo, tips = self._repo, list(branches.values())
        last_read = (self.before.read_at or 0) if self.before.fingerprint else 0
        peeled = self._peeled(refs.tags)
        for changed in tags.changed_tags(self._reading, peeled, tips, last_read):
            with self._writing() as writer:
                tags.save_tags(writer.connection, repo, changed)
        tags.read_tagged_commits(self._reading, tips)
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
