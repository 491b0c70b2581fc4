"""A phrase finds the same commits with the pairs of words as without them, and reads fewer."""

import random
from itertools import product

import pytest

from bot.core.commits.words import phrase
from bot.core.index import pairs as core_pairs
from bot.core.query.query import only
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.store.derived import upkeep, writer
from bot.store.facts import commits
from tests.support.history import NOW, store
from tests.support.records import record

WORDS = ["in", "to", "into", "set", "up", "c", "漢"]
ODD = ["InTo", "SetUp", "setUpInTo", "SETUp", "c++", "Straße", "Ab" * 20, "x" * 70 + "SetUp", "rare", "字"]


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 30)
    monkeypatch.setattr(core_pairs, "_ONE_IN", 6)


def found(context, texts):
    with Context(context.config, context.database) as fresh, fresh.reading() as history:
        scope = Scope(fresh, history)
        return {text: set(scope.select((only("text", text),), scope.commits)) for text in texts}


def pair_all(context):
    steps = 0
    while upkeep.pairs_step(context.database, context.cache):
        steps += 1
    return steps


@pytest.mark.parametrize("seed", range(3))
def test_pairs_change_no_answer(context, seed):
    rng = random.Random(seed)

    def message():
        chosen = rng.choices(WORDS + ODD, [8] * len(WORDS) + [1] * len(ODD), k=rng.randint(1, 9))
        return "".join(word + rng.choice([" ", " ", " ", "_", ", ", "\n\n"]) for word in chosen)

    for batch in range(3):
        paths = ["cpu/a.c", "cpu/set_up.c", "in/to.c"]
        store(context, *(record(message(), rng.choice(paths), when=NOW - 999 + batch * 50 + n) for n in range(40)))
    texts = [between.join(two) for two in product([*WORDS, "setup", "c++"], repeat=2) for between in " _"]
    texts += [" ".join(rng.choices(WORDS, k=3)) for _ in range(60)]
    before = found(context, texts)
    assert pair_all(context) == 3
    assert found(context, texts) == before
    assert sum(map(bool, before.values())) > len(texts) / 2


def test_no_message_is_read_for_two_common_words(context, monkeypatch):
    titles = ["Set up the pass", "Move up and set it", "Call SetUp"]
    store(context, *(record(f"{titles[n % 3]} {n}", "cpu/a.c", when=NOW - 999 + n) for n in range(60)))
    pair_all(context)
    monkeypatch.delattr(commits, "having")
    assert [len(ids) for ids in found(context, ["set up", "up set"]).values()] == [40, 0]


def test_the_words_of_a_phrase_are_whole_words():
    assert [phrase("in to").is_in(text, ()) for text in ("in, to", "InTo", "into")] == [True, True, False]


def test_the_plural_of_an_acronym_ends_in_no_word():
    assert [phrase("is not").is_in(text, ()) for text in ("It is the APIs, not the ABI", "APIIsNot")] == [False, True]
