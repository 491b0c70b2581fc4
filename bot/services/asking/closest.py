"""What to show where no commit has all the words."""

from pyroaring import BitMap

from bot.core.index.ranking import best_matches, rarity
from bot.core.query.query import Clause, Filter
from bot.services.history.scope import Scope


def closest(scope: Scope, clauses: Filter, among: BitMap, limit: int) -> dict[int, list[str]]:
    """Commits that match all the rest of the filter, the closest first, each with the words that it has."""
    wordy = [clause for clause in clauses if not clause.negated and all(t.kind == "text" for t in clause.terms)]
    if len(wordy) < 2 or not limit:
        return {}
    among = scope.select(tuple(clause for clause in clauses if clause not in wordy), among)
    having = {term.value: scope.select((Clause((term,)),), among) for clause in wordy for term in clause.terms}
    weighted = [(rarity(len(commits), len(among)), commits) for commits in having.values()]
    return {
        number: [word for word, commits in having.items() if number in commits]
        for number in best_matches(weighted, limit, scope.timeline)
    }
