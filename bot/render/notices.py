"""What a channel is told that is no commit."""

from collections.abc import Sequence

from bot.core.commits.commit import Commit
from bot.render import blocks as b
from bot.render.blocks import Json
from bot.render.phrases import count
from bot.render.wording import Wording, title_of

_NOTICE_LENGTH = 10
_WHAT_NOW = "“/commits subscriptions” lets you stop it, and “/commits areas” shows what there is to follow."


def force_push(wording: Wording, gone: Sequence[Commit], branch: str | None) -> Json:
    heading = f"A force push{_to(wording, gone, branch)} removed {count(len(gone), 'commit')} announced here"
    return _listing(heading, gone, strike=True)


def returned(wording: Wording, back: Sequence[Commit], branch: str | None) -> Json:
    heading = f"A push{_to(wording, back, branch)} brought back {count(len(back), 'commit')} that had been removed"
    return _listing(heading, back, strike=False)


def _to(wording: Wording, commits: Sequence[Commit], branch: str | None) -> str:
    repo = commits[0].repo if wording.has_several_repos else ""
    where = " ".join(filter(None, [repo, b.clip(branch or "", 80)]))
    return f" to {where}" if where else ""


def _listing(heading: str, commits: Sequence[Commit], strike: bool) -> Json:
    rows = [
        b.text(commit.short_sha, code=True) + b.text(" ") + b.prose(b.clip(title_of(commit), 150), strike=strike)
        for commit in commits[:_NOTICE_LENGTH]
    ]
    rest = f"and {len(commits) - _NOTICE_LENGTH:,} more" if len(commits) > _NOTICE_LENGTH else None
    return b.message(heading, b.rich(b.line(b.text(heading, bold=True)), b.bullets(rows)) + b.context(rest))


def headed(heading: str, explanation: str) -> Json:
    """Any notice that is only words."""
    return b.message(heading, b.rich(b.line(b.text(heading, bold=True) + b.text(f"\n{explanation}"))))


def dead_end_notice(terms: str, reason: str, is_whole: bool) -> Json:
    heading = f"The subscription to {b.clip(terms, 200)} {_outlook(is_whole)}"
    return headed(heading, f"That is because {b.clip(reason, 600)}. {_WHAT_NOW}")


def discreet_dead_end_notice(is_whole: bool) -> Json:
    """For a shared channel, where the name of what is gone may be private."""
    return headed(f"A subscription here {_outlook(is_whole)}", f"Something that it names is gone. {_WHAT_NOW}")


def _outlook(is_whole: bool) -> str:
    return "can no longer match anything" if is_whole else "now matches less than it did"


def dropped(days: int) -> Json:
    why = f"This channel could not be posted to, and messages that had waited over {days} days were dropped."
    return headed("Some commits were not posted here", f"{why} /commits still finds them.")


def with_late_arrivals(digest: Json, late: int) -> Json:
    """Under the digest's heading and period, says how many of its commits are older than that."""
    if not late:
        return digest
    note = b.context(f"Includes {count(late, 'earlier commit')} that no digest here has covered")
    return digest | {"blocks": [*digest["blocks"][:2], *note, *digest["blocks"][2:]]}
