"""Areas for a repository that has none yet: first what its commits and owners name, then what its layout suggests."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, zip_longest

from bot.core.areas.codeowners import Codeowners, owned_paths
from bot.core.commits.commit import Commit
from bot.core.commits.hosts import HostKind
from bot.core.query.timespans import WEEK
from bot.core.suggest.drafts import Draft, in_use, newest_quarter, tag_drafts, tags_of, team_drafts
from bot.core.suggest.fit import Fit
from bot.core.suggest.folder_areas import Unit, units
from bot.core.suggest.footprints import Footprints, found_by, union
from bot.core.suggest.labels import Label, owners_of, tag_labels, team_labels
from bot.core.suggest.path_words import as_name, is_fit, is_primary, key_of
from bot.core.suggest.suggestion import Suggestion

MAX_AREAS = 30
# The other places are kept for parts that nobody tags, such as a quiet back end.
_LABELLED_FIRST = 24
_MANY_USES = 10
_FEWEST_IMPORTED = 60  # files
# Two areas that share more of their commits are one.
_SAME = 0.95


def suggest_areas(
    commits: Iterable[Commit], files: Collection[str], codeowners: str = "", host: HostKind = "github"
) -> list[Suggestion]:
    """The busiest first. `files` are those that exist now, and `codeowners` is the text of that file."""
    # An import says nothing of any part, and the first commit of a shallow clone looks like one.
    most_files = max(_FEWEST_IMPORTED, min(1000, len(files) // 2))
    changes = [commit for commit in commits if not commit.is_merge and len(commit.paths) <= most_files]
    changes.sort(key=lambda commit: -commit.landed)
    footprints = Footprints(changes, files)
    owners = owners_of(footprints, owned_paths(codeowners, host))
    labels = tag_labels(footprints)
    usual = in_use(footprints, labels)
    tagged = union(label.commits for label in labels)
    tags = tag_drafts(footprints, list(usual.values()), tagged)
    teams = team_drafts(footprints, team_labels(footprints, Codeowners(codeowners, host), owners))

    lesser: list[Draft] = []
    labelled = _weighty(footprints, chain.from_iterable(zip_longest(tags, teams)), lesser)
    chosen: dict[str, Draft] = {}
    _fill(chosen, labelled, _LABELLED_FIRST)
    rules = [rule for draft in chosen.values() for rule in draft.rules]
    heard = found_by(rule for rule in rules if rule.text not in footprints.present)  # a single file covers no part
    taken = {key_of(tag) for draft in chosen.values() for tag in draft.tags}
    parts = (unit for unit in units(footprints, owners) if key_of(unit.name) not in taken)
    corners: list[Draft] = []
    _fill(chosen, _missing(parts, usual, heard, corners), MAX_AREAS)
    _fill(chosen, chain(labelled, corners, lesser), MAX_AREAS)

    weeks = max(1, (changes[0].landed - changes[-1].landed) / WEEK) if changes else 1
    areas = [_suggestion(draft, footprints, tagged, weeks, owners) for draft in chosen.values()]
    return sorted(areas, key=lambda area: (-area.commits_per_week, area.name.lower()))


def _weighty(footprints: Footprints, drafts: Iterable[Draft | None], others: list[Draft]) -> Iterator[Draft]:
    """Those that have no paths, or only tests and docs and few uses, go to `others`."""
    for draft in filter(None, drafts):
        is_about_code = any(is_primary(rule.text + "/") for rule in draft.rules)
        if draft.owner or is_about_code or (draft.rules and draft.named(footprints).bit_count() >= _MANY_USES):
            yield draft
        else:
            others.append(draft)


def _missing(parts: Iterable[Unit], labels: Mapping[str, Label], heard: int, others: list[Draft]) -> Iterator[Draft]:
    """Parts that nobody tags or owns, and most of whose commits the chosen areas have, go to `others`."""
    for unit in parts:
        draft = Draft(unit.name, "layout", unit.rules)
        if label := labels.get(key_of(unit.name)):
            draft.tags = tags_of(label)
        is_heard = 2 * (unit.commits & heard).bit_count() > unit.commits.bit_count()
        if label or unit.is_collected or unit.has_owners or not is_heard:
            yield draft
        else:
            others.append(draft)


def _fill(chosen: dict[str, Draft], drafts: Iterator[Draft], most: int) -> None:
    """Of two drafts that are alike, one only lends its tags. A tag that names its place is kept."""
    while len(chosen) < most and (draft := next(drafts, None)):
        short = _shortened(draft.name)
        draft.name = as_name(draft.name if key_of(short) in chosen else short)
        twin = chosen.get(key_of(draft.name))
        if twin and twin.owner and draft.owner:  # teams of one name, in two organisations
            draft.name, twin = as_name(draft.owner), None
        twin = twin or next((it for it in chosen.values() if _are_alike(it, draft)), None)
        if twin:
            if draft.is_at_home and twin.origin == "tag" and not twin.is_at_home:
                draft, twin = chosen.pop(key_of(twin.name)), draft
            twin.tags += [tag for tag in draft.tags if tag not in twin.tags]
        kept = twin or draft
        chosen[key_of(kept.name)] = kept


def _shortened(name: str) -> str:
    """`server/internal/net/cookies` is `server/cookies`."""
    *folders, last = name.split("/")
    short = "/".join([*[folder for folder in folders if is_fit(key_of(folder))][:1], last])
    return short if is_fit(key_of(short)) else name


def _are_alike(one: Draft, other: Draft) -> bool:
    if set(one.rules) == set(other.rules):
        return bool(one.rules)
    ours, theirs = found_by(one.rules), found_by(other.rules)
    both = (ours & theirs).bit_count()
    # A few commits may touch two unrelated places by chance.
    return both >= 10 and both > _SAME * (ours | theirs).bit_count()


def _suggestion(draft: Draft, footprints: Footprints, tagged: int, weeks: float, owners: Collection[str]) -> Suggestion:
    """Its figures go by the tags as they are written, which may route more commits than it was learnt from."""
    found, named = found_by(draft.rules), draft.named(footprints)
    tagged |= named
    later = tagged & newest_quarter(footprints)
    return Suggestion(
        name=draft.name,
        origin=draft.origin,
        prefixes=tuple(sorted(rule.text for rule in draft.rules if not rule.is_glob)),
        globs=tuple(sorted(rule.text for rule in draft.rules if rule.is_glob)),
        tags=tuple(draft.tags),
        commits_per_week=(found | named).bit_count() / weeks,
        has_owners=any(rule.text in owners for rule in draft.rules),
        fit=Fit.of(found, named, tagged) if draft.origin == "tag" and draft.rules else None,
        check=None if draft.foreseen is None else Fit.of(draft.foreseen, named, later),
        owner=draft.owner,
    )
