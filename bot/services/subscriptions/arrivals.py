"""Matches subscriptions against commits that have just arrived."""

from collections.abc import Iterable

from pyroaring import BitMap

from bot.core.areas.branches import takes_branch
from bot.core.areas.rules import AreaRule
from bot.core.commits.commit import Commit
from bot.core.commits.paths import PathPattern
from bot.core.commits.people import People
from bot.core.commits.size import fit_in
from bot.core.index.postings import EMPTY_MERGE, NOTHING, Postings, union
from bot.core.index.subscriptions import Subscription, Subscriptions
from bot.core.links.statements import reasons
from bot.core.query.query import Clause, Filter, Term, names_branch, terms_of
from bot.services.context import Context
from bot.services.history.area_commits import on_branches
from bot.services.history.scope import Scope
from bot.services.subscriptions.filters import is_of_branches, keeps_to_branches, known_to, own_branches
from bot.store.delivery.news import News
from bot.store.derived.index import History
from bot.store.facts import batches, commits

# With more of either, it is quicker to try every subscription than to pick some by what the commits have.
_FEW_COMMITS, _FEW_WORDS = 100, 20_000
_FEW_SUBSCRIPTIONS = 5  # and so it is with as few as these


class Arrivals(Scope):
    """One repository's news. A commit counts as on a branch only if this news brought it there."""

    def __init__(self, context: Context, history: History, repo: str, news: News) -> None:
        super().__init__(context.whole.showing([repo]), history)
        self.repo, self.news = repo, news
        self._tried: Subscription | None = None
        self.ids = news.commits - self.with_label(EMPTY_MERGE)
        self._kinds = history.findings().kinds_of(list(self.ids))
        self._areas: dict[AreaRule, BitMap] = {}
        self._postings: Postings | None = None  # of these commits alone, if they have been made
        muting = context.muting[repo]
        self.muted = BitMap([c.id for c in self._loaded(self.ids) if muting.mutes(c)]) if muting else NOTHING
        self._revert_words = {c.id: "\n".join([c.title, *reasons(c)[:2]]) for c in self._loaded(self.of_kind("revert"))}

    def _loaded(self, ids: BitMap) -> Iterable[Commit]:
        return (commit for batch in batches.by_id(self.connection, ids) for commit in batch)

    def news_to(self, subscription: Subscription) -> BitMap:
        return reaching(self.context, subscription, self.repo, self.news)

    def owed_to(self, subscription: Subscription) -> BitMap:
        if subscription.public_only and self.repo not in self.context.public_repos:
            return NOTHING
        among = self.news_to(subscription) & self.ids
        is_muting = subscription.is_configured and subscription.cadence == "live"
        muted = self.muted if is_muting else NOTHING
        self._tried = subscription
        found = self.find(self.following([subscription.filter]), among - muted)
        if promoted := found - self.news.fresh:  # these are news only to the terms that name a branch
            terms = (term for some, negated in subscription.filter if not negated for term in some)
            of_branches = Clause(tuple(term for term in terms if is_of_branches(self.context, term, self.repo)))
            found = found - (promoted - self.select((of_branches,), promoted))
        if subscription.is_configured and "unrouted" in terms_of(subscription.filter, "flag"):
            return found | (self._in_areas_only_elsewhere() - muted)
        return found

    def _in_areas_only_elsewhere(self) -> BitMap:
        """What has reached the default branch, and is in no area there, whatever other branch has it too."""
        default = self.repos[self.repo].state.default_branch or ""
        arrived = self.news.by_branch.get(default, NOTHING) & self.ids
        others = [rule for rule in self.rules() if not takes_branch(rule.branches, default)]
        found = arrived & union(self.area_commits(self.repo).on_any_branch(rule, arrived) for rule in others)
        return found and found - union(self.in_area(rule, found) for rule in self.rules() if rule not in others)

    def worth_trying(self, subscriptions: Subscriptions) -> list[Subscription]:
        """The live ones that could match. There may be thousands."""
        if len(subscriptions.live) <= _FEW_SUBSCRIPTIONS or len(self.ids) > _FEW_COMMITS:
            return subscriptions.live
        loaded = commits.by_id(self.connection, self.ids)
        if not fit_in(loaded, _FEW_WORDS):
            return subscriptions.live
        atlas, self._postings = self.history.atlas(self.repo), Postings.of(loaded)
        rules = self.rules() if self._revert_words else {rule for commit in loaded for rule in atlas.of(commit)}
        areas = [name for rule in rules if self.in_area(rule, self.ids) for name in (rule.name, *rule.aliases)]
        authors = self.people.names_for(subscriptions.authors, {commit.author_id for commit in loaded})
        moved = subscriptions.with_moves(atlas.lineage)
        return subscriptions.worth_trying(self._postings, areas, authors, moved)

    def touching(self, pattern: PathPattern, among: BitMap) -> BitMap:
        return self._postings.path(pattern) if self._postings else super().touching(pattern, among)

    @property
    def people(self) -> People:
        """A name finds commits only if the subscription's channel has been shown a repository that has it."""
        known = known_to(self.context, [self._tried], self.repo) if self._tried else self.context.whole
        return Scope(known, self.history).people_of(self.repo)

    def of_kind(self, kind: str) -> BitMap:
        return BitMap([number for number, kinds in self._kinds.items() if kind in kinds])

    def in_area(self, rule: AreaRule, among: BitMap) -> BitMap:
        """A revert is also news to whoever its title or reason says that it broke, wherever its files are."""
        if rule not in self._areas:
            found = self.area_commits(self.repo).on_any_branch(rule, self.ids) & self.ids
            found |= BitMap([number for number, words in self._revert_words.items() if rule.keyword_in(words)])
            default = self.repos[self.repo].state.default_branch
            self._areas[rule] = on_branches(rule, self.news.by_branch, found, default) if rule.branches else found
        return self._areas[rule]

    def by_graph(self, term: Term, clauses: Filter) -> BitMap:
        if term.kind == "branch" and term.value in terms_of(clauses, "branch"):
            return union(ids for name, ids in self.news.by_branch.items() if names_branch(term.value, name))
        return super().by_graph(term, clauses)


def reaching(context: Context, subscription: Subscription, repo: str, news: News) -> BitMap:
    """Those that have reached a branch that it names, and the fresh ones but for those on branches that it shuns."""
    own = own_branches(context, subscription, repo, news.by_branch)
    elsewhere = union(news.by_branch.values()) if keeps_to_branches(context, subscription, repo) else NOTHING
    return union([news.fresh - elsewhere, *(news.by_branch[name] for name in own)])
