"""What a channel is told that is no commit."""

from collections.abc import Sequence

from bot.core.commits.commit import Commit
from bot.render import blocks as b
from bot.render.blocks import Json
from bot.render.phrases import count
from bot.render.wording import Wording, title_of

_NOTICE_LENGTH = 10


def force_push(wording: Wording, gone: Sequence[Commit], branch: str | None) -> Json:
    where = " ".join(filter(None, [gone[0].repo * wording.has_several_repos, b.clip(branch or "", 80)]))
    heading = f"A force push{' to ' + where if where else ''} removed {count(len(gone), 'commit')} announced here"
    rows = [
        b.text(commit.short_sha, code=True) + b.text(" ") + b.prose(b.clip(title_of(commit), 150), strike=True)
        for commit in gone[:_NOTICE_LENGTH]
    ]
    rest = f"and {len(gone) - _NOTICE_LENGTH:,} more" if len(gone) > _NOTICE_LENGTH else None
    return b.message(heading, b.rich(b.line(b.text(heading, bold=True)), b.bullets(rows)) + b.context(rest))
