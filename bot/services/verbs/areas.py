"""`areas`: the areas, and how busy each is."""

from collections import defaultdict

from bot.config import Area
from bot.core.areas.rules import AreaRule
from bot.core.index.postings import union
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.timespans import DAY, WEEK, Window
from bot.core.reports.results import Activity, AreaActivity
from bot.render import overview
from bot.render.blocks import Json
from bot.services.asking.question import Question
from bot.services.verbs.verb import ReadingVerb


def activity(question: Question) -> Activity:
    scope, now = question.scope, question.now
    week, month = scope.within(Window(now - WEEK)), scope.within(Window(now - 30 * DAY))
    alike: dict[tuple[str | None, str], list[tuple[Area, AreaRule]]] = defaultdict(list)
    for name in scope.repos:
        for area, rule in zip(scope.context.repos[name].areas, scope.context.areas[name].rules, strict=True):
            alike[None if scope.context.config.is_common(area) else name, area.name.casefold()].append((area, rule))
    rows = []
    for pairs in alike.values():
        areas, rules = zip(*pairs, strict=True)
        members = union(scope.in_area(rule, scope.commits) for rule in rules) & scope.commits
        rows.append(
            AreaActivity(
                repo=rules[0].repo if len(rules) == 1 else None,
                name=areas[0].name,
                aliases=list(dict.fromkeys(alias for area in areas for alias in area.aliases)),
                channels=list(dict.fromkeys(channel for area in areas for channel in area.channels)),
                week=members.intersection_cardinality(week),
                month=members.intersection_cardinality(month),
                latest=next((scope.timeline.landed[number] for number in scope.timeline.newest(members, 1)), None),
                repos=[rule.repo for rule in rules],
                moves=[found for rule in rules for found in scope.area_commits(rule.repo).lineage_of(rule)],
            )
        )
    return Activity(rows, question.asker.zone)


def data(question: Question, *_: object) -> Json:
    rows = activity(question).areas
    areas = [row._asdict() | {"moves": [found._asdict() for found in row.moves]} for row in rows]
    return {"total": len(rows), "areas": areas}


VERB = ReadingVerb(
    VerbWords("areas", (Usage(("areas",), "the areas and how busy they are"),), ("areas",), "alone"),
    answer=lambda question, *_: activity(question),
    message=overview.areas,
    data=data,
    may_be_shared=True,
)
