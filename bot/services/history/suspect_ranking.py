"""Ranks the commits of a range against a symptom."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.index.ranking import best_matches, rarity
from bot.core.language.faults.symptom import gist, read_symptom
from bot.core.reports.suspect_list import SHORT_LIST, Bump, Suspect
from bot.core.reports.suspicion import Evidence, Suspicion, share_of_the_odds, weigh
from bot.services.history.entries import load_entries, upstreams
from bot.services.history.scope import Scope
from bot.services.history.suspect_lookups import Lookups
from bot.store.facts import commits

# Of a long range, only so many of the best matches and of the latest are read. The rest follow them, newest first.
_BEST_READ = 400
_LATEST_READ = 200
_PRECEDENTS = 100
_BUMPS_READ = 50
_BUMPS_SHOWN = 3
# A project's own new number brings no code.
_OWN_VERSION = re.compile(
    r"(?:chore\W+|\[[^]]*\] *)?(?:(?:prepare|bump|update|set)(?: the)? )?(?:release|version)\b", re.IGNORECASE
)
# The share of all suspicion that the short list must draw to stand out.
_CLEAR_SHARE = 0.75


class Ranking(NamedTuple):
    """The commits that were read, the likeliest first, with the words gone by and those that none has."""

    gist: str
    ranked: list[Suspicion]
    unmatched: list[str]
    has_code: bool

    @property
    def stands_out(self) -> bool:
        is_tied = any(each.is_tied_to_symptom for each in self.ranked[:1])
        return is_tied and share_of_the_odds(self.ranked, SHORT_LIST) >= _CLEAR_SHARE


def rank(scope: Scope, found: BitMap, text: str, cancelled: BitMap) -> Ranking:
    lookups = Lookups(scope, found)
    symptom = read_symptom(text := gist(text, lookups))
    words = list(filter(None, map(lookups.word, symptom.words)))
    names, files = list(filter(None, map(lookups.name, symptom.names))), lookups.files(symptom.places)
    having = [(word.rarity, word.in_message | word.in_path) for word in words]
    earlier = lookups.known & BitMap(range(1, found.min()))
    matches = best_matches(((weight, ids & earlier) for weight, ids in having), _PRECEDENTS, scope.timeline)
    precedents = list(zip(commits.by_id(scope.connection, matches), matches.values(), strict=True))

    in_code = [(name.rarity, name.on_lines) for name in names]
    in_files = [(rarity(len(file.changed_by), len(found)), file.changed_by) for file in files]
    newer = _worth_reading(scope, found, [*having, *in_code, *in_files])
    evidence = Evidence(words, names, lookups.with_diffs(files, BitMap(newer)), precedents)
    ranked = weigh(commits.by_id(scope.connection, newer), newer, evidence, cancelled)
    matched = [word.text for word, (_, ids) in zip(words, having, strict=True) if ids.intersect(found)]
    matched += read_symptom(" ".join(name.text for name in names)).words
    return Ranking(text, ranked, [word for word in symptom.words if word not in matched], lookups.has_code)


def _worth_reading(scope: Scope, candidates: BitMap, having: Sequence[tuple[float, BitMap]]) -> dict[int, int]:
    """Each with the number of candidates that came after it."""
    is_long = len(candidates) > _BEST_READ + _LATEST_READ
    latest = scope.timeline.newest(candidates, _LATEST_READ if is_long else len(candidates))
    newer = {number: place for place, number in enumerate(latest)}
    if is_long:
        older = candidates - BitMap(latest)
        for number in best_matches(((weight, ids & older) for weight, ids in having), _BEST_READ, scope.timeline):
            newer[number] = len(candidates) - older.rank(number)
    return newer


def came_and_went(scope: Scope, found: BitMap, span: BitMap) -> BitMap:
    """The commits whose change was out again by the end of the span, and the reverts that did only that."""
    reverted = scope.of_kind("reverted") & span
    web, landed = scope.web(reverted), scope.timeline.landed
    stories = {number: web.story(number, landed) for number in reverted - scope.of_kind("revert")}
    gone = BitMap([number for number, story in stories.items() if not story.is_in(span)])
    reverts = {link.source for link in web.links if link.kind == "reverts" and link.target in gone}
    web = scope.web(reverts)
    clean = [n for n in reverts if all(link.target in gone for link in web.outgoing[n] if link.kind == "reverts")]
    return found & (gone | BitMap(clean))


def suspects(scope: Scope, found: BitMap, ranking: Ranking, skip: int, count: int) -> list[Suspect]:
    ranked = ranking.ranked[: skip + count]
    unread = found - BitMap([each.commit_id for each in ranking.ranked])
    ranked += map(Suspicion, scope.timeline.newest(unread, skip + count - len(ranked)))
    entries = load_entries(scope, [each.commit_id for each in ranked[skip:]])
    return [
        Suspect(entry, each, upstreams(scope, entry.commit)) for entry, each in zip(entries, ranked[skip:], strict=True)
    ]


def telling_bumps(scope: Scope, bumps: BitMap, ranking: Ranking) -> list[Bump]:
    """Those whose title has a word of the symptom, then those that have a comparison to show, then the latest."""
    named = [each.commit_id for each in ranking.ranked if each.in_title and each.commit_id in bumps][:_BUMPS_READ]
    read = commits.by_id(scope.connection, dict.fromkeys([*named, *scope.timeline.newest(bumps, _BUMPS_READ)]))
    of_others = [commit for commit in read if commit.submodules or not _OWN_VERSION.match(commit.title)]
    shown = sorted(of_others, key=lambda commit: commit.id not in named and not commit.submodules)[:_BUMPS_SHOWN]
    return [Bump(entry, upstreams(scope, entry.commit)) for entry in load_entries(scope, [each.id for each in shown])]
