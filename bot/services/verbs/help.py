"""`help`: the language, with this workspace's own names."""

from bot.core.language.verb_words import Usage, VerbWords
from bot.core.reports.results import Help
from bot.render import overview
from bot.render.blocks import as_text
from bot.services.asking.question import Question
from bot.services.verbs.verb import ReadingVerb


def answer(question: Question, *_: object) -> Help:
    scope = question.scope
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
    return Help(rules[0].name if rules else None, folder, [line for verb in question.verbs for line in verb.usage])


VERB = ReadingVerb(
    VerbWords("help", (Usage(("help",), "this list"),), ("help", "--help", "-h")),
    answer=answer,
    message=lambda _, found: overview.help_page(found),
    data=lambda question, *_: {"text": as_text(overview.help_page(answer(question)))},
    may_be_shared=True,
)
