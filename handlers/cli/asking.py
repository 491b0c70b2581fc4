"""`query` and `status`."""

import json
import re
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.config import load_config
from bot.core.commits.commit import Identity
from bot.core.errors import InputError, QuestionError
from bot.core.query.typed_question import TypedQuestion
from bot.render.wording import Wording
from bot.services.asking.question import Asker, open_question
from bot.services.asking.remarks import unread_repos
from bot.services.context import Context
from bot.services.verbs import table

_ROWS = 20


def query(
    config_file: Path | None,
    words: Sequence[str],
    now: str | None = None,
    limit: int | None = None,
    as_json: bool = False,
    as_markdown: bool = False,
) -> None:
    if as_json and as_markdown:
        raise InputError("--json and --markdown cannot be used together")
    config = load_config(config_file)
    # The shell has taken the quotes off a phrase.
    text = " ".join(f'"{word}"' if len(words) > 1 and " " in word and '"' not in word else word for word in words)
    identity = _git_identity() if re.search(r"\b(mine|my|me|myself|i)\b", text, re.IGNORECASE) else None
    asker = Asker(config.zone, identity=identity, as_of=_moment(now, config.zone) if now is not None else None)
    with Context.open(config) as context, context.reading() as history:
        try:
            question = open_question(context, history, asker, TypedQuestion(text), table.WORDS)
            parsed = question.parse(question.words)
            verb = table.reading_verb_of(parsed)
            for name in unread_repos(question, parsed):
                print(f"commitcast: {name} has not been read yet; `commitcast sync` reads it", file=sys.stderr)
            if as_json:
                rows = sys.maxsize if verb.document else _ROWS
                print(json.dumps(table.data(question, parsed, rows if limit is None else limit)))
            else:
                rows = (verb.rows or _ROWS) if limit is None else limit
                print(verb.text(Wording(config), question, parsed, rows, as_markdown))
        except QuestionError as error:
            raise InputError(f"{error} Try: {error.suggestion}" if error.suggestion else str(error)) from None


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
