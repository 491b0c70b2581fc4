"""One commit in full: its card, and the preview of a link to it."""

from datetime import datetime

from bot.core.language.typed_question import TypedQuestion
from bot.core.reports.card import Card, Reason
from bot.core.reports.entry import Entry
from bot.render import blocks as b
from bot.render.answers import share_button
from bot.render.blocks import Inline, Json
from bot.render.phrases import count, day, some
from bot.render.wording import Wording, authors, file_names, reverted, title_of


def card(wording: Wording, found: Card) -> Json:
    entry, commit = found.entry, found.entry.commit
    landed = (
        f"{day(commit.landed, found.zone)} {datetime.fromtimestamp(commit.landed, found.zone):%H:%M} ({found.zone.key})"
    )
    where = [commit.repo * wording.has_several_repos, "on " + some(found.branches, 3) if found.branches else ""]
    blocks = b.rich(b.line(wording.title(commit, linked=True, bold=True)), b.quote(wording.summary(commit, 600)))
    blocks += b.context(authors(entry), wording.sha_link(commit), " · ".join(filter(None, [landed, *where])))
    facts = [_release(found), _story(wording, found), wording.origin(entry) and b.text("It ") + wording.origin(entry)]
    if found.merge:
        facts.append(b.text("Merged by ") + wording.merge_title(found.merge))
    blocks += b.rich(b.bullets(filter(None, facts)))
    if commit.is_merge:
        rows = [wording.row(Entry(each)) for each in found.brought[:5]]
        heading = f"A merge of {count(len(found.brought), 'commit')}" if rows else "A merge"
        blocks += b.rich(b.line(b.text(heading, bold=True)), b.bullets(rows))
    else:
        nowhere = b.text("In no area" + (f", so it goes to {found.fallback_channel}" if found.fallback_channel else ""))
        blocks += b.rich(
            b.line(b.text("Areas", bold=True)), b.bullets(list(map(_reason, found.reasons[:8])) or [nowhere])
        )
        blocks += b.context(
            f"and {some([reason.area for reason in found.reasons[8:]], 20)}" if found.reasons[8:] else None
        )
        files = [b.text(_tail(path), code=True) for path in commit.paths[:8]]
        files.append(b.text(f"and {len(commit.paths) - 8:,} more") if commit.paths[8:] else [])
        blocks += b.rich(b.line(b.joined([b.text(count(len(commit.paths), "file"), bold=True), *files], "\n")))
    brought = TypedQuestion(f"{commit.parents[0]}..{commit.sha}") if found.brought[5:] else None
    browse = b.button(f"Browse all {len(found.brought):,}", "ask", brought) if brought else None
    return b.message(title_of(commit), blocks + b.actions(browse, share_button(found.typed)))


def _tail(path: str) -> str:
    return path if len(path) <= 150 else "…" + path[-149:]


def _release(found: Card) -> Inline:
    first = f"First released in {b.clip(found.release, 80)}" if found.release else "Not in a release yet"
    if found.in_release:
        name, has_it = found.in_release
        return b.text(f"{'Yes, it is' if has_it else 'No, it is not'} in {b.clip(name, 80)}. ", bold=True) + b.text(
            first
        )
    return b.text(first) if found.has_releases else []


def _story(wording: Wording, found: Card) -> Inline:
    def step(entry: Entry) -> Inline:
        when = day(entry.commit.landed, found.zone, found.entry.commit.landed)
        verb = "relanded" if entry.relands else reverted(entry.commit, entry.reverts[-1])
        return b.text(f"{verb} on {when} in ") + wording.reference(entry.commit)

    return b.text("It was ") + b.joined(map(step, found.story), ", then ") if found.story else b.text("Not reverted")


def _reason(reason: Reason) -> Inline:
    why = [f"tag [{b.clip(reason.tag, 80)}]" if reason.tag else "", file_names(reason.files, 2) if reason.files else ""]
    channels = f" → {some(reason.channels, 3)}" if reason.channels else ""
    return b.text(reason.area, bold=True) + b.text(f"{channels}: {'; '.join(filter(None, why))}")


def unfurl(wording: Wording, found: Card) -> Json:
    """Sections and contexts only: Slack has refused rich text in unfurls."""
    commit = found.entry.commit
    summary = b.as_text({"blocks": b.rich(b.line(wording.summary(commit)))})
    facts = [
        authors(found.entry), commit.short_sha, day(commit.landed, found.zone), commit.repo * wording.has_several_repos,
        some([reason.area for reason in found.reasons], 4), f"in {b.clip(found.release, 80)}" if found.release else "",
        b.as_text({"blocks": b.rich(b.line(wording.fate(found.entry)))}),
    ]  # fmt: skip
    top = [{"type": "section", "text": b.plain(title_of(commit))}]
    return {"blocks": top + b.context(summary) + b.context(" · ".join(filter(None, facts)))}
