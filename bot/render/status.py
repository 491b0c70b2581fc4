"""Sources, and messages that are waiting."""

from bot.core.reports.status_report import CodeStatus, SourceStatus, Status
from bot.render import blocks as b
from bot.render.blocks import Inline, Json
from bot.render.phrases import count, duration

_PROBLEMS_SHOWN = 10


def status(found: Status) -> Json:
    def source(each: SourceStatus) -> Inline:
        read = f"read {duration(max(0, found.now - each.read_at))} ago" if each.read_at else "not fully read yet"
        troubles = each.problems + found.deriving.get(each.repo, []) + found.stale_rules.get(each.repo, [])
        problems = [f"\n⚠ {b.clip(problem, 400)}" for problem in troubles[:_PROBLEMS_SHOWN]]
        more = f"\nand {len(troubles) - _PROBLEMS_SHOWN:,} more" if troubles[_PROBLEMS_SHOWN:] else ""
        facts = f" · {count(each.commits, 'commit')}" + (f" · {read}" if each.is_polled else "")
        facts += f"\n{_code(found.code[each.repo])}" if each.repo in found.code else ""
        return b.text(each.repo, bold=True) + b.text(facts + "".join(problems) + more)

    stuck_first = sorted(found.channels, key=lambda channel: not channel.problem)
    waiting = [
        b.text(channel.name, bold=True)
        + b.text(f" · {channel.waiting:,} waiting for {duration(found.now - channel.since)}")
        + b.text(f"\n⚠ {channel.problem}" if channel.problem else "")
        for channel in stuck_first[:25]
    ]
    channels = len({channel.name for channel in found.channels})
    headline = f"{count(channels, 'channel')} with messages waiting" if waiting else "No messages are waiting"
    blocks = b.rich(b.line(b.text("Sources", bold=True)), b.bullets(map(source, found.sources)))
    if found.is_for_guests:
        return b.message("Sources", blocks)
    blocks += b.rich(b.line(b.text(f"⚠ Posting is paused: {found.paused}" if found.paused else "", bold=True)))
    if found.refused_reload:
        refusal = f"⚠ A reload was refused, so an older configuration is in force: {b.clip(found.refused_reload, 400)}"
        blocks += b.rich(b.line(b.text(refusal, bold=True)))
    return b.message(headline, blocks + b.rich(b.line(b.text(headline, bold=True)), b.bullets(waiting)))


def _code(code: CodeStatus) -> str:
    if code.problem:
        return f"No code: {code.problem}"
    read = (
        "Code: all read"
        if 0 < code.read == code.total
        else f"Code: {code.read:,} of {count(code.total, 'commit')} read"
    )
    skipped = ", ".join(f"{files:,} {why}" for why, files in sorted(code.skipped.items()))
    return read + (f" · changes to files skipped: {skipped}" if skipped else "")
