"""One of each kind of message, rendered from the made-up repository."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.core.commits.commit import Identity
from bot.core.errors import QuestionError
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import only
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.entry import Announcement
from bot.core.reports.subscription_list import Doubt, Following, Subscribed
from bot.render import answers, cards, following, notices, overview, posts, sharing
from bot.render.blocks import Json
from bot.render.wording import Wording
from bot.services.admin.live import Specimen
from bot.services.asking.question import Asker, Question, open_question
from bot.services.context import Context
from bot.services.history.cards import card
from bot.services.history.entries import load_entries, relevances
from bot.services.history.scope import Scope
from bot.services.verbs import areas, help, table
from bot.services.verbs.verb import ReadingVerb
from handlers.preview import run, setup
from handlers.preview.sample import SAMPLE_AREAS

_AREA = SAMPLE_AREAS[0]
_ASKER = Asker(ZoneInfo("UTC"), identity=Identity("Made Up", "made.up@example.com"))
_LISTED = 120


def make_specimens() -> list[Specimen]:
    """Nothing of the user's configuration is used, and nothing leaves this machine."""
    with tempfile.TemporaryDirectory(prefix="commitcast-doctor-") as folder:
        stage = setup.prepare(None, None, Path(folder))
        run.read(stage, lambda _: lambda _: None)
        with Context.open(stage.config({})) as context, context.reading() as history:

            def ask(text: str) -> Question:
                return open_question(context, history, _ASKER, TypedQuestion(text), table.WORDS)

            wording, question = Wording(context.config), ask("")
            revert = card(question.scope, question.typed, question.scope.removals.max(), _ASKER.zone)
            subscription = Subscription("#general", (only("area", _AREA["name"]),), "live", id=1)
            home = overview.home(wording, areas.activity(question), [subscription], help.answer(question))
            return [
                *_posts(wording, question.scope),
                *_answers(wording, ask, revert.entry.commit.short_sha),
                *_subscribing(wording, subscription),
                Specimen("an unfurled link", cards.unfurl(wording, revert)),
                Specimen("the Home tab", home),
            ]


def _posts(wording: Wording, scope: Scope) -> Iterator[Specimen]:
    def announced(*ids: int) -> list[Announcement]:
        entries = load_entries(scope, ids)
        relevant = relevances(scope, [entry.commit for entry in entries], [])
        return [Announcement(*pair, branch=None) for pair in zip(entries, relevant, strict=True)]

    for kind, ids in {"a revert": scope.removals, "a bump": scope.of_kind("bump")}.items():
        yield Specimen(f"commits: {kind}", posts.post(wording, announced(ids.max()), 1, 0))
    told = announced(*scope.timeline.newest(scope.commits, _LISTED)[::-1])
    first = posts.as_many_as_fit(wording, told)
    second = posts.as_many_as_fit(wording, told[len(first) :])
    yield Specimen("commits: a list", posts.post(wording, first, len(told), 0))
    yield Specimen("commits: a list's thread", posts.post(wording, second, len(told), len(first)))
    yield Specimen("commits: a summary", posts.flood(len(told), [told[0].entry.author], TypedQuestion("last 7d")))
    yield Specimen("notice: a force push", notices.force_push(wording, [each.entry.commit for each in first], "main"))


def _answers(wording: Wording, ask: Callable[[str], Question], sha: str) -> Iterator[Specimen]:
    """To the first example on each line of the help, so that a new verb needs nothing here."""

    def answer(text: str) -> Json:
        question = ask(text)
        try:
            query = question.parse(question.words)
            return table.reading_verb_of(query).reply(wording, question, query)
        except QuestionError as error:
            return answers.problem(str(error), error.suggestion)

    for words in (verb.words for verb in table.VERBS if isinstance(verb, ReadingVerb)):
        for example in (usage.examples[0] for usage in words.usage):
            text = example.format(area=_AREA["name"], folder=_AREA["prefixes"][0]).replace("a1b2c3d", sha)
            yield Specimen(f"{words.name}: /commits {text}", answer(text))
    yield Specimen("a shared answer", sharing.shared(answer("last 30d"), "Made Up"))


def _subscribing(wording: Wording, subscription: Subscription) -> Iterator[Specimen]:
    terms = subscription.filter
    yield Specimen("subscribe: done", following.subscribed(wording, Subscribed(subscription, terms, 5, False, ())))
    yield Specimen("subscribe: in doubt", following.doubt(wording, Doubt("subscribe DMA", terms, 5, loose=("DMA",))))
    yield Specimen("subscriptions", following.following(wording, Following([subscription])))
    yield Specimen("unsubscribe", following.following(wording, Following([], removed=[subscription])))
