"""A question's terms and time, said back to the asker."""

from collections.abc import Iterable
from datetime import datetime, time, timedelta

from bot.core.commits.kinds import KINDS
from bot.core.query.query import Clause, Filter, Term, has_kind
from bot.core.reports.results import Restatement
from bot.render.blocks import clip
from bot.render.phrases import day

FLAG_WORDS = {name: kind.wording for name, kind in KINDS.items()}


def period(restated: Restatement) -> str:
    (start, end), zone, now = (restated.window.start, restated.window.end), restated.zone, restated.now
    if not start and end is None:
        return "" if any(has_kind(clauses, "range") for clauses in restated.filters) else "all history"
    first, last = (datetime.fromtimestamp(seconds, zone) for seconds in (start or 0, now if end is None else end))
    if start and end is not None and start < end and first.time() == last.time() == time():
        last -= timedelta(1)
        if first.date() == last.date():
            return f"{first:%a} {day(start, zone)} ({zone.key})"
        opening = str(first.day) if (first.year, first.month) == (last.year, last.month) else day(start, zone, end - 1)
        return f"{opening}–{day(end - 1, zone)} ({zone.key})"
    if start and end is None and start > now:
        return f"since {day(start, zone)} {first:%H:%M} ({zone.key})"
    closing = f"{day(last.timestamp(), zone)} {last:%H:%M}"
    opening = f"{day(start, zone, last.timestamp())} {first:%H:%M} – " if start else "before "
    return f"{opening}{closing} ({zone.key})"


def _describe_term(term: Term) -> str:
    value = clip(term.value, 120)
    match term.kind:
        case "text":
            return f"“{value}”"
        case "flag":
            return FLAG_WORDS[value]
        case "author":
            return "by " + value.partition(" <")[0]
        case "code" | "added" | "removed" | "function":
            return f"{term.kind}:{value}"
        case "line":
            return f"the last change to {value}"
        case "owner":
            return f"owned by {value}"
        case "branch":
            return f"on {value}"
        case "repo":
            return f"in {value}"
        case "range" if value.endswith(".."):
            return f"since {value[:-2]}"
        case "range" if value.startswith(".."):
            return f"up to {value[2:]}"
    return value


def describe_filter(clauses: Iterable[Clause]) -> str:
    words = ""
    for clause in clauses:
        if words:
            words += " " if clause.terms[0].kind == "repo" and not clause.negated else ", "
        words += _describe_clause(clause)
    return words or "all commits"


def _describe_clause(clause: Clause) -> str:
    shown = list(map(_describe_term, clause.terms))
    if all(term.kind == "author" for term in clause.terms):
        shown[1:] = [name.removeprefix("by ") for name in shown[1:]]
    words = " or ".join(shown[:4]) + (f" or {len(shown) - 4} more" if len(shown) > 4 else "")
    prefix = {"flag": "no ", "path": "not touching ", "text": "without "}.get(clause.terms[0].kind, "not ")
    return prefix + words if clause.negated else words


def describe_terms(clauses: Filter) -> list[str]:
    return [_describe_term(term) for clause in clauses for term in clause.terms]
