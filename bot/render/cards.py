"""One commit in full: its card, and the preview of a link to it."""

from datetime import datetime

from bot.core.links.link import LINKS
from bot.core.links.statements import undoing
from bot.core.links.story import Step
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.card import Card, Reason
from bot.core.reports.entry import Entry
from bot.render import blocks as b
from bot.render import code
from bot.render.blocks import Inline, Json
from bot.render.moves import whereabouts
from bot.render.phrases import count, day, dotted, some
from bot.render.posts import upstream_links
from bot.render.sharing import share_button
from bot.render.wording import Wording, authors, file_names, passive_of, title_of

_STEPS_SHOWN = 12
_MENTIONS_SHOWN = 3
_FILES_SHOWN = 8
_AREAS_SHOWN = 8
_NAMES_SHOWN = 12


def card(wording: Wording, found: Card) -> Json:
    entry, commit = found.entry, found.entry.commit
    clock = f"{datetime.fromtimestamp(commit.landed, found.zone):%H:%M} ({found.zone.key})"
    branches = "no followed branch" if found.is_only_tagged else some(found.branches, 3)
    where = dotted(
        f"{day(commit.landed, found.zone)} {clock}", wording.repo(commit.repo), branches and f"on {branches}"
    )
    blocks = b.rich(b.line(wording.title(commit, linked=True, bold=True)), b.quote(wording.summary(commit, 600)))
    blocks += b.context(authors(entry), wording.sha_link(commit), where, *upstream_links(found.upstreams))
    merged = b.text("Merged in ") + wording.merge_name(entry.merge) if entry.merge else []
    breaks = b.text("Breaking: ", bold=True) + said if (said := code.names(entry, _NAMES_SHOWN)) else []
    facts = [breaks, _release(wording, found), *_origins(wording, entry), *_story(wording, found), merged]
    blocks += b.rich(b.bullets(filter(None, facts)))
    if commit.is_merge:
        heading = f"A merge of {count(found.brought_count, 'commit')}" if found.brought else "A merge"
        blocks += b.rich(b.line(b.text(heading, bold=True)), b.bullets(map(wording.row, found.brought)))
    if not commit.is_empty_merge:
        blocks += _areas(found) + _files(entry)
    browse = None
    if found.brought_count > len(found.brought):
        browse = b.button(
            f"Browse all {found.brought_count:,}", "ask", TypedQuestion(f"{commit.parents[0]}..{commit.sha}")
        )
    return b.message(title_of(commit), blocks + b.actions(share_button(found.typed), browse))


def _areas(found: Card) -> list[Json]:
    nowhere = b.text("In no area" + (f", so it goes to {found.fallback_channel}" if found.fallback_channel else ""))
    rest = [reason.area for reason in found.reasons[_AREAS_SHOWN:]]
    shown = list(map(_reason, found.reasons[:_AREAS_SHOWN])) or [nowhere]
    return b.rich(b.line(b.text("Areas", bold=True)), b.bullets(shown)) + b.context(
        f"and {some(rest, 20)}" if rest else None
    )


def _files(entry: Entry) -> list[Json]:
    paths, diff = entry.commit.paths, entry.own_code

    def file(path: str) -> Inline:
        facts = dotted(code.lines(diff, [path]), code.functions(diff, [path]))
        return b.text(_tail(path), code=True) + b.text(f" {facts}" if facts else "")

    files = list(map(file, paths[:_FILES_SHOWN]))
    files.append(b.text(f"and {len(paths) - _FILES_SHOWN:,} more") if len(paths) > _FILES_SHOWN else [])
    heading = dotted(count(len(paths), "file"), code.lines(diff) if paths[1:] else "")
    return b.rich(b.line(b.joined([b.text(heading, bold=True), *files], "\n")))


def _tail(path: str) -> str:
    return path if len(path) <= 150 else "…" + path[-149:]


def _release(wording: Wording, found: Card) -> Inline:
    facts = []
    if found.release:
        facts.append(f"First released in {b.clip(found.release, 80)}")
    elif found.has_releases:
        facts.append("Not in a release yet" if found.entry.is_standing else "In no release")
    if found.tag and found.tag != found.release:
        facts.append(f"First tagged in {b.clip(found.tag, 80)}")
    return b.joined([wording.shipping(found.entry), *map(b.text, facts)], ". ")


def _origins(wording: Wording, entry: Entry) -> list[Inline]:
    kinds = (kind for kind in LINKS if kind != "mentions")
    return [b.text("It ") + wording.targets(entry, links) for kind in kinds if (links := entry.outgoing(kind))]


def _story(wording: Wording, found: Card) -> list[Inline]:
    """Every other step of its change; for a revert, also what became of the change that it took out."""
    entry = found.entry
    told = {step.commit_id: step for step in (*entry.story.steps, *entry.sequel)}
    # One commit may be stored both under a tag and on a branch, and is told once.
    shas = {entry.related[number].sha: step for number, step in told.items()}
    # Without a reland's own step, its story would end with the revert.
    steps = [step for sha, step in shas.items() if sha != entry.commit.sha or (step.kind == "relands")]
    mentions = [step for step in steps if step.kind == "mentions"]
    shown = [step for step in steps if step not in mentions[:-_MENTIONS_SHOWN]][-_STEPS_SHOWN:]
    shown.sort(key=lambda step: entry.related[step.commit_id].landed)
    left_out = len(steps) - len(shown)
    earlier = b.text(count(left_out, "earlier step or mention", "earlier steps and mentions")) if left_out else []
    return [_standing(entry), earlier, *(_step(wording, found, step) for step in shown)]


def _standing(entry: Entry) -> Inline:
    reverts = [step for step in entry.story.steps if step.kind == "reverts"]
    if entry.is_removal:
        return []
    if not reverts:
        return b.text("Not reverted, as far as later commits show")
    if entry.is_standing:
        return b.text("Standing", bold=True)
    return b.text("No longer standing", bold=True) + b.text(", and I have found no reland since")


def _step(wording: Wording, found: Card, step: Step) -> Inline:
    entry, link = found.entry, step.link
    commit = entry.related[step.commit_id]
    verb = passive_of(entry, link) if link else "first landed as"
    verb = f"What it took out was {verb}" if link and entry.tells_of_target(link) else verb.capitalize()
    place = f", in {b.clip(found.places[commit.id], 80)}" if commit.id in found.places else ""
    name = b.text("this commit") if commit.sha == entry.commit.sha else wording.reference(commit, beside=entry.commit)
    line = b.text(verb + " ") + name
    line += b.text(f" on {day(commit.landed, found.zone, entry.commit.landed)}{place}")
    if link and link.kind == "fixes" and commit.id in entry.undone_fixes:
        line += b.text(", which has since been reverted")
    said: Inline = []
    if link and link.quote:
        said = wording.quote(commit, link.quote)
    elif link and link.kind == "reverts":
        said = wording.summary(commit, 240) or ([] if undoing(commit.title) else b.prose(title_of(commit)))
    return line + (b.text(": “") + said + b.text("”") if said else [])


def _reason(reason: Reason) -> Inline:
    why = [f"tag [{b.clip(reason.tag, 80)}]" if reason.tag else "", file_names(reason.files, 2) if reason.files else ""]
    why += [f"owned by {some(reason.owners, 2)}" if reason.owners else "", *map(whereabouts, reason.moves[:2])]
    channels = f" → {some(reason.channels, 3)}" if reason.channels else ""
    return b.text(reason.area, bold=True) + b.text(f"{channels}: {'; '.join(filter(None, why))}")


def unfurl(wording: Wording, found: Card) -> Json:
    """Sections and contexts only: Slack has refused rich text in unfurls."""
    commit = found.entry.commit
    summary = b.words_of(wording.summary(commit))
    facts = [
        authors(found.entry), commit.short_sha, day(commit.landed, found.zone), wording.repo(commit.repo),
        some([reason.area for reason in found.reasons], 4), f"in {b.clip(found.release, 80)}" if found.release else "",
        b.words_of(wording.fate(found.entry)),
    ]  # fmt: skip
    top = [{"type": "section", "text": b.plain(title_of(commit))}]
    return {"blocks": top + b.context(summary) + b.context(dotted(*facts))}
