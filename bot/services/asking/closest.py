"""What to show where no commit has all the words."""

import math

from pyroaring import BitMap

from bot.core.index.postings import union
from bot.core.language.query import Clause, Filter
from bot.services.history.scope import Scope


def closest(scope: Scope, clauses: Filter, among: BitMap, limit: int) -> dict[int, list[str]]:
    """Commits that match all the rest of the filter, the closest first, each with the words that it has."""
    wordy = [clause for clause in clauses if not clause.negated and all(t.kind == "text" for t in clause.terms)]
    if len(wordy) < 2 or not limit:
        return {}
    among = scope.select(tuple(clause for clause in clauses if clause not in wordy), among)
    having = {term.value: scope.select((Clause((term,)),), among) for clause in wordy for term in clause.terms}
    return {
        number: [word for word, commits in having.items() if number in commits]
        for number in _ranked(scope, having, among, limit)
    }


def _ranked(scope: Scope, having: dict[str, BitMap], among: BitMap, limit: int) -> list[int]:
    """A rare word counts for more than a common one, and of equals the newest is first."""
    weights = {word: math.log(1 + len(among) / len(commits)) for word, commits in having.items() if commits}
    tiers = [(0.0, union(having.values()))]
    for word, weight in weights.items():
        split = ((score + weight, commits & having[word], score, commits - having[word]) for score, commits in tiers)
        tiers = [tier for high, hits, low, misses in split for tier in ((high, hits), (low, misses)) if tier[1]]
    ranked: list[int] = []
    for _, commits in sorted(tiers, key=lambda tier: -tier[0]):
        ranked += scope.timeline.newest(commits, limit - len(ranked))
    return ranked
