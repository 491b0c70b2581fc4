"""What git answers to a question, and how soon at best."""

import time
from typing import NamedTuple

from bot.core.query.typed_question import PAGE_SIZE

_ROW = "--format=%h %an %cs %s", "--no-mailmap", "--no-show-signature"
# The bot also knows a person's other names, and finds a phrase in paths and across punctuation.
_MAY_FIND_MORE = ("author", "phrase")


class GitAnswer(NamedTuple):
    seconds: float
    count: int


def ask_git(repository, question):
    """With the count and the first page, from one walk of the history."""
    if question.kind == "who":
        return _timed(_by_shortlog, repository, question)
    listed = _timed(_by_rev_list, repository, question)
    # Formatting every match can only beat starting a second process when the whole walk is short.
    return min(listed, _timed(_by_log, repository, question)) if listed.seconds < 1 else listed


def _timed(way, repository, question):
    began = time.monotonic()
    count = way(repository, ("--no-merges", *question.selection))
    return GitAnswer(time.monotonic() - began, count)


def _by_rev_list(repository, selection):
    shas = repository.git("rev-list", *selection)
    if page := shas.split("\n", PAGE_SIZE)[:-1]:
        repository.git("log", "--no-walk", *_ROW, *page)
    return shas.count("\n")


def _by_log(repository, selection):
    return repository.git("log", *_ROW, *selection).count("\n")


def _by_shortlog(repository, selection):
    lines = repository.git("shortlog", "--summary", "--numbered", *selection).split("\n")[:-1]
    return sum(int(line.split()[0]) for line in lines)


def verdict(repository, installation, question, bots_count, gits_count):
    """`equal`, `by design` where the bot is meant to differ from git, or `wrong`."""
    if bots_count != gits_count and question.strict_selection:
        gits_count = int(repository.git("rev-list", "--count", "--no-merges", *question.strict_selection))
    if bots_count == gits_count:
        return "equal"
    if question.kind in _MAY_FIND_MORE:
        return "by design" if bots_count > gits_count else "wrong"
    gits = set(repository.git("rev-list", "--no-merges", *question.strict_selection or question.selection).split())
    bots = installation.shas(question.text.removeprefix("who "))
    return "by design" if len(bots) == bots_count and bots ^ gits <= repository.merges_and_subtrees else "wrong"
