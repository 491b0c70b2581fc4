"""Keeps the default branch's CODEOWNERS, `.mailmap` and `.gitmodules`."""

from bot.core.areas import codeowners
from bot.core.errors import RebuildingError
from bot.core.index.postings import repo_label
from bot.services.intake.reading import Reading
from bot.sources.source import FileTooLargeError
from bot.store.facts import repo_files


def read_files(reading: Reading, tip: str, is_whole: bool) -> list[str]:
    """Once the commits up to `tip` are stored. `is_whole`: those show every place where CODEOWNERS can be.

    Says which files are too large. Of those, the last version that could be read stays in force.
    """
    owners = codeowners.places(reading.repo.site.kind)
    wanted = {
        repo_files.CODEOWNERS: _ever_used(reading, owners) if is_whole else owners,
        repo_files.MAILMAP: (repo_files.MAILMAP,),
        repo_files.SUBMODULES: (repo_files.SUBMODULES,),
    }
    too_large = []
    for name, places in wanted.items():
        texts = (reading.source.file(tip, place) for place in places)
        try:
            _save(reading, name, next((text for text in texts if text is not None), ""))
        except FileTooLargeError as error:
            too_large.append(str(error))
    return too_large


def _save(reading: Reading, name: str, text: str) -> None:
    """Only a change takes the write lock."""
    repo = reading.repo.name
    with reading.context.database.read() as connection:
        before = repo_files.load(connection, name, [repo]).get(repo, "")
    if text != before:
        with reading.writing() as writer:
            repo_files.save(writer.connection, repo, {name: text})


def _ever_used(reading: Reading, places: tuple[str, ...]) -> tuple[str, ...]:
    """Each look costs a process or a request, on the way from a push to its post."""
    try:
        with reading.context.reading() as history:
            own = history.label(repo_label(reading.repo.name))
            return tuple(place for place in places if history.at(place.lower()).intersect(own))
    except RebuildingError:
        return places
