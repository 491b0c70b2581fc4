"""`status`: how far each source lags, and what is waiting for Slack."""

from bot.core.errors import QuestionError
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.reports.status_report import CodeStatus, Status
from bot.render.blocks import Json
from bot.render.status import status
from bot.services.asking.question import Question
from bot.services.history.scope import Scope
from bot.services.history.stale_rules import stale_rules
from bot.services.posting.status import current_status
from bot.services.verbs.verb import ReadingVerb
from bot.store.delivery import troubles
from bot.store.derived.derivations import CODE
from bot.store.derived.index import History
from bot.store.derived.parts import PARTS


def answer(question: Question, *_: object) -> Status:
    found = current_status(question.scope, not question.asker.addresses, question.asker.is_outsider)
    for repo in () if found.is_for_guests else question.scope.repos:
        if notes := _deriving(question.scope.history, repo):
            found.deriving[repo] = notes
        if question.scope.context.repos[repo].has_code:
            found.code[repo] = _code(question.scope, repo)
        try:
            if stopped := [rule for rule in stale_rules(question.scope, repo) if rule.is_worrying]:
                found.stale_rules[repo] = [f"area {rule.area}: {rule}" for rule in stopped]
        except QuestionError:  # the time is up, and the rest must not wait for this
            found.stale_rules[repo] = ["its areas' rules could not be checked in time; `commitcast doctor` checks them"]
    return found


def _deriving(history: History, repo: str) -> list[str]:
    wanted = [history.lags.wanted(part, repo) for part in PARTS]
    progress = [history.lags.unfinished(each).progress for each in wanted if not history.lags.caught_up(each)]
    failure = troubles.load(history.connection, troubles.DERIVING)
    return list(filter(None, [failure, *progress, *(each.problem for each in wanted)]))


def _code(scope: Scope, repo: str) -> CodeStatus:
    history, total = scope.history, len(scope.history.commits_of(repo))
    problem, skipped = history.lags.wanted(CODE, repo).problem, history.code_progress(repo).skipped
    return CodeStatus(
        0 if problem else total - len(history.lags.unread_code(repo)), total, dict(skipped.items()), problem
    )


def data(question: Question, *_: object) -> Json:
    found = answer(question)
    sources, channels = ([row._asdict() for row in rows] for rows in (found.sources, found.channels))
    warnings = {name: getattr(found, name) for name in ("paused", "refused_reload", "stale_rules", "deriving")}
    code = {repo: each._asdict() for repo, each in found.code.items()}
    return {"sources": sources, "channels": channels, "code": code} | warnings


VERB = ReadingVerb(
    VerbWords("status", (Usage(("status",), "sources and waiting messages"),), ("status",), "alone"),
    answer=answer,
    message=lambda _, found: status(found),
    data=data,
    may_be_shared=False,
)
