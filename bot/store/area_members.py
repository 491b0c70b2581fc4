"""What new rules match in a sealed segment. The index narrows it down, so that few commits have to be read."""

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.areas.rules import AreaRule, Areas
from bot.core.commits.paths import longest_literal
from bot.core.commits.words import phrase, tokens
from bot.core.index.postings import EMPTY_MERGE, NOTHING, area_members, repo_label, union
from bot.store import batches, segments
from bot.store.segments import Segment


def in_segment(connection: Connection, segment: Segment, areas: Areas) -> dict[str, BitMap]:
    """By the key of each rule. The rules are of one repository."""
    here = [segment.id]
    own = segments.with_label(connection, here, repo_label(areas.rules[0].repo))
    if not (own := own and own - segments.with_label(connection, here, EMPTY_MERGE)):
        return {rule.key: NOTHING for rule in areas.rules}
    found, doubtful = {}, BitMap()
    for rule in areas.rules:
        under = own & union(segments.at(connection, here, prefix) if prefix else own for prefix in rule.prefixes)
        found[rule.key] = BitMap() if rule.exclude else under
        doubtful |= (under | _may_match(connection, here, rule, own)) - found[rule.key]
    for batch in batches.by_id(connection, doubtful & own):
        for key, ids in area_members(areas, batch).items():
            found[key] = found[key] | BitMap(ids)
    return found


def _may_match(connection: Connection, here: list[int], rule: AreaRule, own: BitMap) -> BitMap:
    """All that its globs and tags match, and perhaps more."""
    found = []
    for glob in (glob for glob in rule.globs if not glob.startswith("!")):
        clue = max(longest_literal(glob).split("/"), key=len)
        found.append(segments.named_with(connection, here, clue) if clue else own)
    for tag in rule.tags:
        words = phrase(tag).words if tokens(tag) else ()
        found.append(own.intersection(own, *(segments.with_label(connection, here, word) for word in words)))
    return union(found)
