"""The stored index: postings for one stretch of ids at a time."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice, pairwise
from typing import Any, NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, delete, func, insert, literal, select, update

from bot.core.areas.rules import AreaRule, Areas
from bot.core.commits.commit import Commit
from bot.core.commits.paths import PathPattern, as_like, has_wildcard
from bot.core.index.pairs import PAIRED, is_common, pair_label
from bot.core.index.postings import NOTHING, Postings, area_members, repo_label, union
from bot.store.database.statements import among, fetch, insert_rows, upsert
from bot.store.schema.derived import area_postings, names, path_postings, segments, term_postings

MAX_NAME_LENGTH = 255  # what file systems allow, and within what PostgreSQL can index
# Past this many lookups, one pass over the paths is quicker.
_MAX_NAMES_PROBED = 5000

_AFTER = (
    select(segments)
    .where(
        segments.c.derivation == bindparam("of"),
        segments.c.last > bindparam("after"),
        segments.c.last <= bindparam("last"),
    )
    .order_by(segments.c.last)
)
_SPANS = (
    select(segments.c.id, segments.c.last).where(segments.c.derivation == bindparam("of")).order_by(segments.c.last)
)
_TERM = select(term_postings.c.ids).where(
    among(term_postings.c.segment, "segments"), term_postings.c.term == bindparam("term")
)
_HAVING_TERM = _TERM.with_only_columns(term_postings.c.segment)
_AREA = select(area_postings.c.segment, area_postings.c.ids).where(area_postings.c.rule == bindparam("rule"))
_RULES = select(area_postings.c.rule, area_postings.c.segment).where(among(area_postings.c.rule, "rules"))
_KNOWN_NAMES = select(names).where(among(names.c.name, "names"))
_ALL_NAMES = select(func.aggregate_strings(names.c.name, "/"))
_PATHS = select(path_postings.c.folder, path_postings.c.name, path_postings.c.ids).where(
    among(path_postings.c.segment, "segments"), path_postings.c.folder.like(bindparam("folder"), escape="\\")
)
_PATHS_NAMED = _PATHS.where(among(path_postings.c.name, "names"))
_PATHS_LIKE = _PATHS.where(path_postings.c.name.like(bindparam("like"), escape="\\"))
_IDS_IN = select(path_postings.c.ids).where(among(path_postings.c.segment, "segments"))
_AT = _IDS_IN.where(path_postings.c.name == bindparam("name"), path_postings.c.folder == bindparam("folder"))


class Segment(NamedTuple):
    id: int
    first: int
    last: int


def seal(connection: Connection, derivation: int, commits: Sequence[Commit], areas: Iterable[Areas]) -> None:
    segment, postings = 1 + (connection.scalar(select(func.max(segments.c.id))) or 0), Postings.of(commits)
    landed, authors = array("I", [c.landed for c in commits]), array("I", [c.author_id for c in commits])
    row = {"id": segment, "derivation": derivation, "last": commits[-1].id}
    connection.execute(insert(segments), row | {"landed": landed.tobytes(), "authors": authors.tobytes()})
    add_labels(connection, segment, postings.labels)
    places = sorted((path.rpartition("/")[2][:MAX_NAME_LENGTH], path) for path in postings.paths)
    rows = (
        (segment, name, number, ("/" + path).rpartition("/")[0], _packed(postings.paths[path]))
        for number, (name, path) in enumerate(places)
    )
    insert_rows(connection, path_postings, rows)
    used = sorted({name[:MAX_NAME_LENGTH] for name in postings.names})
    known = set(connection.scalars(_KNOWN_NAMES, {"names": used}))
    insert_rows(connection, names, [(name,) for name in used if name not in known])
    for rules in areas:
        store_areas(connection, segment, rules, area_members(rules, commits))


def add_labels(connection: Connection, segment: int, labels: Mapping[str, Iterable[int]]) -> None:
    insert_rows(connection, term_postings, ((segment, term, _packed(labels[term])) for term in sorted(labels)))


def _packed(ids: Iterable[int]) -> bytes:
    return BitMap(ids).serialize()


def store_areas(connection: Connection, segment: int, areas: Areas, members: Mapping[str, Iterable[int]]) -> None:
    """A row for every rule, so that a missing one means that the rule is new."""
    keys = {rule.key for rule in areas.rules}
    rows = [{"rule": key, "segment": segment, "ids": _packed(members.get(key, []))} for key in keys]
    upsert(connection, area_postings, rows)


def rules_missing(connection: Connection, derivation: int, rules: Sequence[AreaRule]) -> dict[Segment, list[AreaRule]]:
    """The rules that have yet to be stored for each segment."""
    applied = set(map(tuple, connection.execute(_RULES, {"rules": [rule.key for rule in rules]}))) if rules else set()
    missing = {each: [r for r in rules if (r.key, each.id) not in applied] for each in listed(connection, derivation)}
    return {segment: some for segment, some in missing.items() if some}


def unpaired(connection: Connection, derivation: int) -> list[Segment]:
    """Those that have yet to get their pairs of words."""
    stored = listed(connection, derivation)
    done = set(connection.scalars(_HAVING_TERM, {"segments": [each.id for each in stored], "term": PAIRED}))
    return [segment for segment in stored if segment.id not in done]


def listed(connection: Connection, derivation: int) -> list[Segment]:
    rows = [(0, 0), *connection.execute(_SPANS, {"of": derivation})]
    return [Segment(number, before + 1, last) for (_, before), (number, last) in pairwise(rows)]


def after(connection: Connection, derivation: int, sealed: int, last: int) -> Sequence[Any]:
    return connection.execute(_AFTER, {"of": derivation, "after": sealed, "last": last}).all()


def hand_over(connection: Connection, segment: Segment, derivation: int) -> None:
    connection.execute(update(segments).filter_by(id=segment.id).values(derivation=derivation))


def clear_one(connection: Connection, derivation: int) -> bool:
    """False if the derivation has no segment left."""
    if segment := connection.scalar(select(segments.c.id).filter_by(derivation=derivation).limit(1)):
        for table in (term_postings, path_postings, area_postings):
            connection.execute(delete(table).filter_by(segment=segment))
        connection.execute(delete(segments).filter_by(id=segment))
    return bool(segment)


def rename(connection: Connection, old: str, new: str) -> None:
    """Of a repository. Rules that were applied under the new name found none of its commits."""
    rule = area_postings.c.rule
    # The key of a rule begins with its repository's name and a slash, which "0" follows.
    connection.execute(delete(area_postings).where(rule > f"{new}/", rule < f"{new}0"))
    renamed = literal(new) + func.substr(rule, len(old) + 1, type_=rule.type)
    connection.execute(update(area_postings).where(rule > f"{old}/", rule < f"{old}0").values(rule=renamed))
    labelled = term_postings.c.segment.in_(select(segments.c.id)), term_postings.c.term == repo_label(old)
    connection.execute(update(term_postings).where(*labelled).values(term=repo_label(new)))


def with_label(connection: Connection, among_segments: Sequence[int], term: str) -> BitMap:
    return _united(fetch(connection, _TERM, segments=among_segments, term=term))


def in_a_row(
    connection: Connection, some: Sequence[Segment], first: str, second: str, both: BitMap
) -> tuple[BitMap, BitMap]:
    """The commits of which it is known whether their message has the words in a row, and those of them that do.

    `both` is all the commits whose message has the two words.
    """
    indexed = [s.id for s in some if is_common(both.range_cardinality(s.first, s.last + 1), s.last + 1 - s.first)]
    if not (known := with_label(connection, indexed, PAIRED) if indexed else NOTHING):
        return NOTHING, NOTHING
    return known, with_label(connection, indexed, pair_label(first, second))


def _united(rows: Iterable[tuple[bytes]]) -> BitMap:
    return union(BitMap.deserialize(ids) for (ids,) in rows)


def at(connection: Connection, among_segments: Sequence[int], place: str) -> BitMap:
    """The commits that touch one file or folder, given from the root and in lower case."""
    folder, _, name = ("/" + place).rpartition("/")
    return _united(fetch(connection, _AT, segments=among_segments, name=name[:MAX_NAME_LENGTH], folder=folder))


def named(connection: Connection, segment: int, wanted: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """The files and folders with one of these names, in lower case, each with the packed ids of its commits."""
    cut = [name[:MAX_NAME_LENGTH] for name in wanted]
    rows = fetch(connection, _PATHS_NAMED, segments=[segment], names=cut, folder="%")
    return ((f"{folder}/{name}"[1:], ids) for folder, name, ids in rows)


def in_area(connection: Connection, key: str) -> dict[int, bytes]:
    rows: Sequence[Any] = connection.execute(_AREA, {"rule": key}).all()
    return dict(rows)


def all_names(connection: Connection) -> str:
    """The name of every file and folder as written, with slashes between."""
    return connection.scalar(_ALL_NAMES) or ""


def touching(
    connection: Connection,
    among_segments: Sequence[int],
    pattern: PathPattern,
    named: Sequence[str],
    check_time: Callable[[], None],
) -> BitMap:
    """`named` has the names that the pattern's last segment matches."""
    wanted, like = [name[:MAX_NAME_LENGTH] for name in named], as_like(pattern.name)
    statement = _PATHS_LIKE if len(wanted) > _MAX_NAMES_PROBED else _PATHS_NAMED
    folder = ("" if pattern.is_rooted else "%") + "".join(
        "%" if part == "**" else "/" + as_like(part) for part in pattern.folders
    )
    values = {"segments": among_segments, "names": wanted, "like": like, "folder": folder}
    is_exact = not has_wildcard("".join(pattern.folders)) and statement is _PATHS_NAMED
    found = [NOTHING]
    with closing(fetch(connection, statement, **values)) as rest:
        while wanted and (rows := list(islice(rest, 5000 if is_exact else 200))):
            check_time()
            kept = [ids for folder, name, ids in rows if is_exact or pattern.matches(f"{folder}/{name}"[1:])]
            found.append(union(map(BitMap.deserialize, kept)))
    return union(found)
