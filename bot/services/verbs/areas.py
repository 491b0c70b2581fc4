"""`areas`: the areas, and how busy each is."""

from bot.core.language.timespans import DAY, WEEK, Window
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.reports.results import Activity, AreaActivity
from bot.render import overview
from bot.render.blocks import Json
from bot.services.asking.question import Question
from bot.services.verbs.verb import ReadingVerb


def activity(question: Question) -> Activity:
    scope, now = question.scope, question.now
    week, month = scope.within(Window(now - WEEK)), scope.within(Window(now - 30 * DAY))
    rows = []
    for name in scope.repos:
        for area, rule in zip(scope.context.repos[name].areas, scope.context.areas[name].rules, strict=True):
            members = scope.in_area(rule, scope.commits) & scope.commits
            latest = next((scope.timeline.landed[number] for number in scope.timeline.newest(members, 1)), None)
            counts = members.intersection_cardinality(week), members.intersection_cardinality(month)
            rows.append(AreaActivity(name, area.name, area.aliases, area.channels, *counts, latest))
    return Activity(rows, question.asker.zone)


def data(question: Question, *_: object) -> Json:
    rows = activity(question).areas
    return {"total": len(rows), "areas": [area._asdict() for area in rows]}


VERB = ReadingVerb(
    VerbWords("areas", (Usage(("areas",), "the areas and how busy they are"),), ("areas",), "alone"),
    answer=lambda question, *_: activity(question),
    message=overview.areas,
    data=data,
    may_be_shared=True,
)
