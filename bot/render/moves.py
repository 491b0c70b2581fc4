"""What is said of folders that have moved."""

from collections.abc import Sequence

from bot.core.areas.lineage import Whereabouts
from bot.core.commits.commit import Commit
from bot.render import blocks as b
from bot.render.blocks import Json
from bot.render.phrases import count, some
from bot.render.wording import Wording

_SHOWN = 8
_PATH_LENGTH = 120


def notice(
    wording: Wording, commit: Commit, moved: Sequence[tuple[str, str]], branch: str | None = None,
    has_missed_some: bool = False,
) -> Json:  # fmt: skip
    """`moved` has old and new paths."""
    place = wording.place(commit, branch)
    where = f" in {place}" if wording.has_several_repos else f" {place}".rstrip()
    subject = "A folder" if len(moved) == 1 else count(len(moved), "folder")
    heading = f"{subject} followed here {'has' if len(moved) == 1 else 'have'} moved{where}"
    rows = [_path(old) + b.text(" is now ") + _path(new) for old, new in moved[:_SHOWN]]
    rest = f"And {len(moved) - _SHOWN:,} more. " if moved[_SHOWN:] else ""
    outlook = f"{rest}That happened in {commit.short_sha}. Commits in the new place come here; nothing has to change."
    outlook += " So do those that landed there while the move was under way." if has_missed_some else ""
    summary = f"{heading}: {b.clip(moved[0][0], _PATH_LENGTH)} is now {b.clip(moved[0][1], _PATH_LENGTH)}"
    return b.message(summary, b.rich(b.line(b.text(heading, bold=True)), b.bullets(rows)) + b.context(outlook))


def correction(wording: Wording, commit: Commit, is_undone: bool) -> Json:
    where = f" of {commit.repo}" if wording.has_several_repos else ""
    heading = f"The folder move in {commit.short_sha}{where} {'is undone' if is_undone else 'is back'}"
    outlook = (
        "That commit has been removed, so its move is no longer followed."
        if is_undone
        else "That commit has returned, so commits in the new place come here again."
    )
    return b.message(heading, b.rich(b.line(b.text(heading, bold=True))) + b.context(outlook))


def _path(path: str) -> b.Inline:
    return b.text(b.clip(path, _PATH_LENGTH), code=True)


def whereabouts(found: Whereabouts, most: int = 3) -> str:
    """As in "a/b was in c, and moved to d"."""
    kinds = ("was in", found.before), ("took in", found.took_in), ("moved to", found.after[::-1])
    parts = [f"{verb} {some(places, most, _PATH_LENGTH)}" for verb, places in kinds if places]
    return f"{b.clip(found.path, _PATH_LENGTH)} {', and '.join(parts)}"
