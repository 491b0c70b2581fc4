"""A look at a git repository as it is now, without reading all of its history."""

from pathlib import Path

from bot.core.commits.commit import Identity
from bot.sources.git_command import Git

_TIMEOUT = 120
_RECENT = 2 * 365 * 86400
_FEWEST_RECENT = 200  # so that a dormant repository still shows its shape
_MOST_RECENT = 10_000


def repository_around(folder: Path) -> Path | None:
    """The checkout or bare repository that is the folder or holds it."""
    for place in (folder, *folder.parents):
        is_bare = place.name != ".git" and (place / "HEAD").is_file() and (place / "objects").is_dir()
        if is_bare or (place / ".git").exists():
            return place
    return None


def origin_of(folder: Path) -> str:
    """As configured, so perhaps with credentials; empty if there is none."""
    return Git(folder, {}, _TIMEOUT).run("config", "--default=", "--get", "remote.origin.url").strip()


def configured_user(folder: Path) -> Identity | None:
    """Who git would say that a commit made here is by."""
    git = Git(repository_around(folder) or folder, {}, _TIMEOUT)
    name, email = (git.run("config", "--default=", "--get", f"user.{key}").strip() for key in ("name", "email"))
    return Identity(name, email) if name or email else None


def files_at(folder: Path, sha: str) -> list[str]:
    """Every path in a commit. Needs no file contents."""
    return Git(folder, {}, _TIMEOUT).start("ls-tree", "-r", "-z", "--name-only", "--full-tree", sha).tokens()


def before_recent(folder: Path, tip: str) -> set[str]:
    """The commits that, given to a source as known, leave it the two years up to `tip`, within bounds on its size."""
    listing = Git(folder, {}, _TIMEOUT).run(
        "rev-list", "--timestamp", "--parents", f"--max-count={_MOST_RECENT}", tip, "--"
    )
    rows = [line.split() for line in listing.splitlines()]
    start = int(rows[0][0]) - _RECENT
    recent = rows[: max(_FEWEST_RECENT, sum(int(time) >= start for time, *_ in rows))]
    return {parent for _, _, *parents in recent for parent in parents} - {sha for _, sha, *_ in recent}
