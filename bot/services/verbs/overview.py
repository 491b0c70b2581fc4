"""The state of things: areas, sources and queues."""

from zoneinfo import ZoneInfo

from bot.core.language.timespans import DAY, WEEK, Window
from bot.core.reports.results import Activity, AreaActivity, Help
from bot.services.history.scope import Scope


def help_for(scope: Scope) -> Help:
    rules = scope.rules()
    folders = [
        "/".join(prefix.split("/")[-2:])
        for name in scope.repos
        for area in scope.context.repos[name].areas
        for prefix in area.prefixes
    ]
    folder = next(
        (folder if "/" in folder else folder + "/" for folder in folders if folder and " " not in folder), None
    )
    return Help(rules[0].name if rules else None, folder)


def activity(scope: Scope, now: int, zone: ZoneInfo) -> Activity:
    week, month = scope.within(Window(now - WEEK)), scope.within(Window(now - 30 * DAY))
    rows = []
    for name in scope.repos:
        for area, rule in zip(scope.context.repos[name].areas, scope.context.areas[name].rules, strict=True):
            members = scope.in_area(rule, scope.commits) & scope.commits
            latest = next((scope.timeline.landed[number] for number in scope.timeline.newest(members, 1)), None)
            counts = members.intersection_cardinality(week), members.intersection_cardinality(month)
            rows.append(AreaActivity(name, area.name, area.aliases, area.channels, *counts, latest))
    return Activity(rows, zone)
