"""An area that `init` proposes, and how well it fits."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from bot.core.suggest.fit import Fit

Origin = Literal["tag", "team", "layout"]


@dataclass(frozen=True)
class Suggestion:
    name: str
    origin: Origin
    prefixes: tuple[str, ...]
    globs: tuple[str, ...]
    tags: tuple[str, ...]
    commits_per_week: float
    has_owners: bool
    # How its paths alone fit the commits that bear its tag.
    fit: Fit | None
    # The same on the newest commits, for paths that were learnt without them. None where too few bear the name.
    check: Fit | None
    owner: str | None = None

    @property
    def rules(self) -> dict[str, list[str]]:
        """By their keys in the configuration."""
        paths = {"owners": (self.owner,)} if self.owner else {"prefixes": self.prefixes, "globs": self.globs}
        return {key: list(texts) for key, texts in {**paths, "tags": self.tags}.items() if texts}


def overall_check(areas: Iterable[Suggestion]) -> Fit | None:
    checks = [area.check for area in areas if area.check]
    return Fit(*map(sum, zip(*checks, strict=True))) if checks else None
