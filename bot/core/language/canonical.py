"""A query, written as a question in the manual's syntax that gives the same answer."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import assert_never

from bot.core.commits.kinds import KINDS
from bot.core.language.chat.chat_words import COULD_BE_CHAT
from bot.core.language.verb_words import VerbWords
from bot.core.query.query import LAST_RELEASE, RELEASE_BEFORE, Clause, Query, Term
from bot.core.query.timespans import DAY, Calendar, Window

_PLAIN_NAME = re.compile(r"[^\W\d][\w-]*")
_PLAIN_VALUE = re.compile(r"[\w/*#@][\w/*.#@+-]*(?<!\.)")
# Any other star at the start could be a mark for bold.
_EVIDENTLY_A_PATH = re.compile(r"(?!.*\.\.)(?:/[\w/*.-]*[\w*/]|\w[\w/*.-]*/|\*[./*][\w/*.-]*[\w*])")
_COUNTS = {"newest": "last", "oldest": "oldest", "largest": "largest"}


def as_question(query: Query, verbs: Sequence[VerbWords], now: datetime, people: Mapping[str, str]) -> str:
    """`people` has what to write for those who were known through Slack, whose addresses must not be shown."""
    verb = next(verb for verb in verbs if verb.name == query.verb)
    areas = [clause for clause in query.filter if not clause.negated and {t.kind for t in clause.terms} == {"area"}]
    words = [
        *verb.spellings[:1],
        "me" if query.is_personal else "",
        "all" if query.is_all and not query.filter else "",
        "touching both" if len(areas) > 1 else "",
        *(_clause(clause, people, is_prefixed=verb.takes_free_text) for clause in query.filter),
        f"in {query.in_release}" if query.in_release else "",
        _period(query.window, Calendar(now)),
        query.cadence or "",
        _count(query),
        "as markdown" if query.as_markdown else "",
        f"```{query.free_text}```" if query.free_text else "",
    ]
    return " ".join(filter(None, words)) or "all"


def _count(query: Query) -> str:
    if query.count is None:
        return "" if query.order == "newest" else f"{query.order} first"
    return f"{'top' if query.verb == 'who' and query.order == 'newest' else _COUNTS[query.order]} {query.count}"


def _clause(clause: Clause, people: Mapping[str, str], is_prefixed: bool) -> str:
    terms = [_term(term, people, is_prefixed) for term in clause.terms]
    if clause.negated:
        return " ".join(
            ("no " if t.kind == "flag" else "not ") + said for t, said in zip(clause.terms, terms, strict=True)
        )
    return " or ".join(terms)


def _term(term: Term, people: Mapping[str, str], is_prefixed: bool) -> str:
    value = term.value
    match term.kind:
        case "area" if _PLAIN_NAME.fullmatch(value) and value.casefold() not in COULD_BE_CHAT and not is_prefixed:
            return value
        case "path" if _EVIDENTLY_A_PATH.fullmatch(value) and not is_prefixed:
            return value
        case "code" | "added" | "removed" | "function" | "line":
            return f"{term.kind}:{value}" if term.kind != "line" or " " not in value else f'line:"{value}"'
        case "area" | "owner" | "path" | "repo" | "branch":
            return (
                f"{term.kind}:{value}"
                if _PLAIN_VALUE.fullmatch(value) and ".." not in value
                else f'{term.kind}:"{value}"'
            )
        case "flag":
            kind = KINDS[value]
            return (*kind.spellings, *kind.negated_spellings)[0]
        case "author":
            return f"by {people[value]}" if value in people else f'by "{value}"'
        case "range":
            return _range(*value.split("..", 1))
        case "commit":
            return value
        case "text":
            return f'"{value}"'
        case _:
            assert_never(term.kind)


def _range(start: str, end: str) -> str:
    if start == RELEASE_BEFORE:
        return f"in {end}" if end == LAST_RELEASE or re.match(r"v[0-9]", end) else f"in release {end}"
    if start and not end and (start == LAST_RELEASE or re.fullmatch(r"v[0-9.]*[0-9]", start)):
        return f"since {start}"
    if LAST_RELEASE in (start, end):
        return f"between {start} and {end}" if start else f"until {end}"
    return f"{start}..{end}"


def _period(window: Window, calendar: Calendar) -> str:
    start, end = window.start, window.end
    if start is not None and end is None and (age := int(calendar.now.timestamp()) - start) > 0 and start:
        for unit, seconds in (("d", DAY), ("h", 3600)):
            if age % seconds == 0 and not _is_midnight(start, calendar):
                return f"last {age // seconds}{unit}"
    if start is not None and end is not None and _is_midnight(start, calendar) and _is_midnight(end, calendar):
        first, last = calendar.day_of(start), calendar.day_of(end) - timedelta(1)
        return f"on {first}" if first == last else f"{first} to {last}"
    bounds = (("since", start), ("before", end))
    return " ".join(f"{word} {_moment(moment, calendar)}" for word, moment in bounds if moment is not None)


def _is_midnight(moment: int, calendar: Calendar) -> bool:
    return moment > 0 and calendar.moment(calendar.day_of(moment)) == moment


def _moment(moment: int, calendar: Calendar) -> str:
    if _is_midnight(moment, calendar):
        return str(calendar.day_of(moment))
    return datetime.fromtimestamp(moment, calendar.now.tzinfo).isoformat()
