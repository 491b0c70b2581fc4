"""Keeps the default branch's CODEOWNERS, `.mailmap` and `.gitmodules`."""

from bot.core.areas.codeowners import PLACES
from bot.core.errors import RebuildingError
from bot.core.index.postings import repo_label
from bot.services.intake.reading import Reading
from bot.store.facts import repo_files

# GitLab does not look under .github, but a repository that is mirrored from GitHub may have only that.
_ON_GITLAB = tuple(sorted(PLACES, key=lambda place: place.startswith(".github")))


def read_files(reading: Reading, tip: str, is_whole: bool) -> None:
    """Once the commits up to `tip` are stored. `is_whole`: those show every place where CODEOWNERS can be."""
    places = _ON_GITLAB if reading.repo.site.kind == "gitlab" else PLACES
    texts = (reading.source.file(tip, place) for place in (_ever_used(reading, places) if is_whole else places))
    _save(reading, {repo_files.CODEOWNERS: next((text for text in texts if text is not None), "")})
    _save(reading, {path: reading.source.file(tip, path) or "" for path in (repo_files.MAILMAP, repo_files.SUBMODULES)})


def _save(reading: Reading, texts: dict[str, str]) -> None:
    """Only a change takes the write lock."""
    repo = reading.repo.name
    with reading.context.database.read() as connection:
        before = {path: repo_files.load(connection, path, [repo]).get(repo, "") for path in texts}
    if texts != before:
        with reading.writing() as writer:
            repo_files.save(writer.connection, repo, texts)


def _ever_used(reading: Reading, places: tuple[str, ...]) -> tuple[str, ...]:
    """Each look costs a process or a request, on the way from a push to its post."""
    try:
        with reading.context.reading() as history:
            own = history.label(repo_label(reading.repo.name))
            return tuple(place for place in places if history.at(place.lower()).intersect(own))
    except RebuildingError:
        return places
