"""`query` and `status`."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.config import load_config
from bot.core.commits.commit import Commit, Identity
from bot.core.commits.conventions import review_of
from bot.core.errors import InputError, QuestionError
from bot.core.language.typed_question import TypedQuestion
from bot.core.reports.card import Card
from bot.core.reports.digest import Digest
from bot.core.reports.entry import Entry
from bot.core.reports.results import Activity, Experts, Listing
from bot.core.reports.status import Status
from bot.render.blocks import as_text
from bot.render.reply import reply
from bot.render.wording import Wording
from bot.services.asking.question import Asker, open_question
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.verbs import search


def query(
    config_file: Path | None, words: Sequence[str], now: str | None = None, limit: int = 20, as_json: bool = False
) -> None:
    config = load_config(config_file)
    # The shell has taken the quotes off a phrase.
    text = " ".join(f'"{word}"' if len(words) > 1 and " " in word and '"' not in word else word for word in words)
    identity = _git_identity() if re.search(r"\b(mine|my|me)\b", text, re.IGNORECASE) else None
    asker = Asker(config.zone, identity=identity, as_of=_moment(now, config.zone) if now is not None else None)
    with Context.open(config) as context, context.reading() as history:
        try:
            question = open_question(context, history, asker, TypedQuestion(text))
            parsed = question.parse(question.words)
            answer = search.answer(question, parsed, limit)
        except QuestionError as error:
            raise InputError(f"{error} Try: {error.suggestion}" if error.suggestion else str(error)) from None
        if not as_json:
            print(as_text(reply(Wording(config), answer)))
            return
        if isinstance(answer, Digest):  # as data, it is the list of its commits
            answer = search.answer(question, replace(parsed, verb="list", window=answer.restated.window), limit)
        if parsed.verb == "who" and isinstance(answer, Listing):
            print(json.dumps({"total": 0, "people": []}))
        else:
            print(json.dumps(_as_json(question.scope, answer, config.zone)))


def _moment(text: str, zone: ZoneInfo) -> int:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        if not 1971 <= moment.year <= 2100:
            raise ValueError
    except ValueError:
        raise InputError(f"--now: {text!r} is not an ISO 8601 time such as 2026-05-11T09:00:00Z") from None
    return int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp())


def _git_identity() -> Identity | None:
    from bot.sources.inspection import configured_user

    return configured_user(Path.cwd())


def _as_json(scope: Scope, answer: search.Answer, zone: ZoneInfo) -> object:
    match answer:
        case Listing():
            return {"total": answer.total, "commits": [_commit(scope, entry, zone) for entry in answer.entries]}
        case Card():
            return {"total": 1, "commits": [_commit(scope, answer.entry, zone)]}
        case Experts():
            return {"total": answer.total, "people": [{"name": p.name, "commits": p.commits} for p in answer.people]}
        case Activity():
            return {"total": len(answer.areas), "areas": [area._asdict() for area in answer.areas]}
        case Status():
            sources, channels = ([row._asdict() for row in rows] for rows in (answer.sources, answer.channels))
            return {"sources": sources, "channels": channels, "paused": answer.paused}
        case _:
            return {"text": as_text(reply(Wording(scope.context.config), answer))}


def _commit(scope: Scope, entry: Entry, zone: ZoneInfo) -> object:
    def latest(commits: list[Commit]) -> str | None:
        return commits[-1].sha if commits else None

    commit, review = entry.commit, review_of(entry.commit)
    return {
        "sha": commit.sha,
        "repo": commit.repo,
        "title": commit.title,
        "author": commit.author.name,
        "landed": datetime.fromtimestamp(commit.landed, zone).isoformat(),
        "areas": [rule.name for rule in scope.context.areas[commit.repo].of(commit)],
        "pr": review and review.number,
        "reverts": latest(entry.reverts),
        "reverted_by": latest(entry.reverted_by),
        "release": scope.repos[commit.repo].first_release(commit.id),
    }
