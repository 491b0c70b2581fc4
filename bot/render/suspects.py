"""A short list of suspects, each with the reason for it."""

from collections.abc import Sequence
from dataclasses import replace

from bot.core.commits.robots import is_ai_tool
from bot.core.reports.entry import Upstream
from bot.core.reports.suspect_list import SHORT_LIST, Suspect, Suspects
from bot.render import blocks as b
from bot.render.blocks import Inline, Json
from bot.render.phrases import count, day, quoted, some
from bot.render.sharing import share_button
from bot.render.terms import period
from bot.render.wording import Wording, authors

_WORDS_SHOWN = 4


def suspects(wording: Wording, found: Suspects) -> Json:
    facts = [wording.subject(found.restated.filters), period(found.restated), count(found.total, "commit")]
    facts = list(filter(None, facts))
    heading = b.line(b.text("Suspects", bold=True) + b.text("".join(f" · {fact}" for fact in facts)))
    typed, end = found.typed, found.typed.skip + len(found.suspects)
    rows = b.numbered((_suspect(wording, found, each) for each in found.suspects), typed.skip)
    buttons = b.actions(
        share_button(typed),
        b.button("Less likely", "ask", replace(typed, skip=end)) if end < found.total else None,
        b.button("More likely", "ask", replace(typed, skip=max(0, typed.skip - SHORT_LIST))) if typed.skip else None,
        b.button(f"All {found.bumps_total:,} bumps", "ask", found.all_bumps)
        if found.bumps_total > len(found.bumps)
        else None,
    )
    body = b.rich(heading, b.line(b.text(_verdict(found))), rows)
    blocks = body + ([] if typed.skip else _bumps(wording, found)) + b.context(_method(found)) + buttons
    return b.message(" · ".join(["Suspects", *facts]), blocks)


def _verdict(found: Suspects) -> str:
    if found.stands_out or found.typed.skip or found.total == 1:
        return ""
    if not (found.gist or found.is_cut_down):
        return "Nothing stands out without a symptom: add a sentence, a test's name or a log. Recent or large:"
    return "Nothing stands out, so this order is a guess. A test's name, a stack trace or a shorter range may help."


def _method(found: Suspects) -> str:
    said = [
        "Ranked by messages, paths and changed lines."
        if found.has_code
        else "Ranked by messages and paths, not by the code."
    ]
    if found.is_cut_down and found.gist:
        said.append(f"From that text I went by: {b.clip(found.gist, 400)}.")
    elif found.is_cut_down:
        said.append("I found nothing in that text that these commits have.")
    elif found.unmatched:
        said.append(f"None of these commits has {quoted(found.unmatched, 8)}.")
    return " ".join(said)


def _suspect(wording: Wording, found: Suspects, suspect: Suspect) -> Inline:
    entry, commit = suspect.entry, suspect.entry.commit
    when = day(commit.landed, found.restated.zone, found.restated.now)
    line = wording.row(entry, when, wording.place(commit), is_alone=True)
    is_a_person = not (entry.people.by_author_id[commit.author_id].is_bot or is_ai_tool(commit.author))
    people = authors(entry) if is_a_person else some(entry.people.co_authors(commit), 3)
    reason = why(suspect) + (f" Ask {people.removesuffix('.')}." if people else "")
    return b.joined([line, _comparisons(suspect.upstreams)]) + b.text("\n") + b.text(reason, italic=True)


def why(suspect: Suspect) -> str:
    found, reasons = suspect.suspicion, []
    if (near := found.near_line) and near.is_near:
        place = f"{b.clip(near.path.rpartition('/')[2], 80)}:{near.line}"
        beside = f"code {count(near.distance, 'line')} from " if near.distance else ""
        reasons.append(f"it changes {beside}{place}, which the symptom names")
    elif found.named_files:
        reasons.append(f"it changes {some(found.named_files, 2)}, which the symptom names")
    if found.on_lines:
        reasons.append(f"its changed lines have {quoted(found.on_lines, _WORDS_SHOWN)}")
    if found.in_title:
        reasons.append(f"its title has {quoted(found.in_title, _WORDS_SHOWN)}")
    if found.in_body:
        reasons.append(f"its description has {quoted(found.in_body, _WORDS_SHOWN)}")
    if not found.named_files and found.like_file:
        reasons.append(f"it changes {b.clip(found.like_file, 80)}")
    elif not found.named_files and found.in_paths:
        reasons.append(f"its paths have {quoted(found.in_paths, _WORDS_SHOWN)}")
    if len(reasons) < 2 and found.precedent_file:
        reasons.append(f"earlier commits with such words changed {b.clip(found.precedent_file, 80)} too")
    if not reasons:
        reasons.append("nothing ties it to the symptom" if found.signals else "it is in the range, and no close match")
    if len(reasons) < 2 and found.is_recent:
        reasons.append("it is among the latest")
    if len(reasons) < 3 and len(suspect.entry.commit.paths) >= 10:
        reasons.append(f"it touches {count(len(suspect.entry.commit.paths), 'file')}")
    if found.signals.get("cancelled"):
        reasons.append("but the change went in and out again within the range")
    sentence = "; ".join(reasons)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _comparisons(upstreams: Sequence[Upstream]) -> Inline:
    return b.joined(b.text(f"upstream changes in {b.clip(path, 60)}", url) for path, url in upstreams[:3])


def _bumps(wording: Wording, found: Suspects) -> list[Json]:
    rows = [b.joined([wording.row(each.entry), _comparisons(each.upstreams)]) for each in found.bumps]
    tally = count(found.bumps_total, "bump")
    lead_in = ", such as:" if found.bumps_total > len(rows) else ":"
    said = b.text(tally, bold=True) + b.text(f" here could hide the cause{lead_in}")
    return b.rich(b.line(said), b.bullets(rows)) if rows else []
