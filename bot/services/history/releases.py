"""One repository's releases, in series."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from pyroaring import BitMap

from bot.config import Repo
from bot.core.commits.releases import floating, series_name, version_of
from bot.core.query.timespans import DAY
from bot.store.facts.repos import Ref

_YEAR = 365 * DAY
_TYPED_VERSION = re.compile(r"(?:[^.]*[^0-9.])?[0-9]+(?:[._-][0-9]+)*")


class Releases:
    """The tags that are final versions, grouped by what precedes the version."""

    def __init__(self, repo: Repo, tags: Mapping[str, Ref]) -> None:
        final = {name: ref for name, ref in tags.items() if repo.is_release(name)}
        moving = floating({name: ref.sha for name, ref in final.items()})
        self._versions = {name: version_of(name) for name in final if name not in moving}
        ordered = sorted(self._versions, key=lambda name: (self._versions[name].significant, final[name].time, name))
        # The lowest version first, here and in each series.
        self.all = {name: final[name] for name in ordered}
        # Every tag that stays where it is, the earliest first.
        self.fixed_tags = sorted(
            (item for item in tags.items() if item[0] not in moving), key=lambda item: item[1].time
        )
        self._series: dict[str, dict[str, Ref]] = defaultdict(dict)
        for name, ref in self.all.items():
            self._series[self._versions[name].series][name] = ref
        self.main = self._main_series(repo.name.lower())

    def _main_series(self, repo: str) -> str:
        """Of those that are still in use: the plain one, the one named as the repository is, or the longest."""
        latest = {series: max(ref.time for ref in tags.values()) for series, tags in self._series.items()}
        in_use = [series for series in latest if latest[series] >= max(latest.values()) - _YEAR]
        return max(in_use, key=lambda name: (name == "", name == repo, len(self._series[name]), name), default="")

    def of(self, series: str | None) -> dict[str, Ref]:
        return self._series.get(self.main if series is None else series_name(series), {})

    def series_for(self, paths: Iterable[str]) -> str:
        """A series that is named after a folder releases that folder, unless a commit reaches outside it."""
        if len(self._series) > 1 and (folders := [f"/{path.lower()}" for path in paths]):
            names = (name for name in self._series if name and name != self.main)
            own = [name for name in names if all(f"/{name.rpartition('/')[2]}/" in path for path in folders)]
            return max(own, key=len, default=self.main)
        return self.main

    def numbered(self, typed: str, series: str | None = None) -> tuple[str, Ref] | None:
        """By a version as typed: `3.10` is `v3.10.0`, and `cli 1.1` is `cli@1.1.0`."""
        if not _TYPED_VERSION.fullmatch(typed):
            return None
        wanted = version_of(typed)
        found = [name for name in self.all if self._versions[name].significant == wanted.significant]
        meant = wanted.series or (self.main if series is None else series_name(series))
        if in_series := [name for name in found if self._versions[name].series == meant]:
            name = typed if typed in in_series else in_series[0]
        elif not wanted.series and series is None and len(found) == 1:
            name = found[0]
        else:
            return None
        return name, self.all[name]

    def before(self, name: str, ref: Ref, reach: Callable[[Ref], BitMap]) -> str | None:
        """What a tag is compared with: the version before it in its series, or else the latest tag like it."""
        if version := self._versions.get(name):
            earlier = [
                each for each in self._series[version.series] if self._versions[each].significant < version.significant
            ]
            return earlier[-1] if earlier else None
        members = reach(ref)
        inside = {
            other: (max(tag.bases), tag.time, other)
            for other, tag in self.fixed_tags
            if tag.bases and tag.sha != ref.sha and tag.time <= (ref.time or tag.time) and BitMap(tag.bases) <= members
        }
        # A first release candidate follows the last release; a nightly is in no series, and follows the last nightly.
        series = self._series.get(version_of(name).series, {})
        alike = [other for other in inside if other in series or _shape(other) == _shape(name)]
        return max(alike or inside.keys() & self.all.keys(), key=inside.__getitem__, default=None)


def _shape(tag: str) -> str:
    return re.sub("[0-9]+", "0", tag)
