"""A question is stopped also in the middle of one large commit. The clock here ticks each time that it is read."""

import itertools
from types import SimpleNamespace

import pytest

from bot.core.errors import QuestionError
from bot.core.query.query import only
from bot.services.history.scope import Scope
from bot.store.derived import index
from tests.support.history import store
from tests.support.records import record


@pytest.mark.parametrize(
    "clause", [only("text", "0 0 0 1"), only("text", "0_0_1"), only("path", "lib/**/*x*/*.c"), only("path", "*f*x*")]
)
def test_a_search_of_one_large_commit_is_stopped(context, monkeypatch, clause):
    store(context, record("A table of 1", *(f"lib/{n}/f.c" for n in range(1000)), body="0, " * 1000))
    monkeypatch.setattr(index, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    with context.reading(100) as history, pytest.raises(QuestionError, match="too long"):
        scope = Scope(context, history)
        scope.select((clause,), scope.commits)
