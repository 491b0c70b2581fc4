"""Which part of a commit's body explains it. Much of a body is put there by a host, a template or a bot."""

import re
from collections.abc import Iterator

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import own_words
from bot.core.commits.prose import paragraphs, with_code_as_spans
from bot.core.commits.stock_merges import has_stock_title

_NOISE = re.compile(
    r"<!--(?s:.*?)(?:-->|\Z)|\[(?:skip [\w -]{2,20}|(?:ci|no) (?:skip|ci)|wheel build)\]"
    # An item of a checklist, and the lines that it wraps onto.
    r"|^ {0,8}[-*+] \[[ x]?\] .*(?:\n +\S.*)*"
    # Orders to CI and to bots.
    r"|^(?:[a-z-]{2,30}:[a-z][\w,-]*|(?:/[a-z-]+|r\?|cc|@(?:bors|\w+bot))(?: \S+){0,4}|[a-z]+-ci: \S+) *$"
    # What bots and templates say of every change.
    r"|^- \[(?:release notes|changelog|commits)\]\(.*|^updated-dependencies:(?:\n[- ].*)*(?:\n\.\.\.)?"
    r"|^(?:squashed commit of the following|#? ?conflicts):(?s:.*)",
    re.IGNORECASE | re.MULTILINE,
)
_STOCK_PARAGRAPH = re.compile(
    r"(?:- )?(?:n/?a|none|no|yes|todo|tbd|wip|(?:as (?:per |in )?|see )(?:the )?(?:title|above|below)"
    r"|_?no (?:description provided|response)\W?_?)\W*$"
    r"|thanks?(?: you)? for (?:your |the )?(?:contribut|submitting|sending|opening|pull request)"
    r"|please (?:describe|explain|provide|include|fill|read|make sure|ensure)\b"
    r"|(?:by|before) submitting (?:this|a|your) "
    r"|this (?:pr|pull request|commit) (?:contains the following updates|(?:was|has been) (?:auto\S* )?generated)"
    r"|updates the requirements on |\| ",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"^(?:#{1,6} (.*)|\*\*([^*\n]{1,80})\*\*:? *|(\S.{0,80})\n(?:={3,}|-{3,8}) *|(test(?:ing| plan)|checklist):? *)$",
    re.IGNORECASE | re.MULTILINE,
)
_ASKS_FOR_OTHER_THINGS = re.compile(
    r"\b(?:check ?list|test(?:s|ed|ing| plan)|(?:type|kind)s? of|screenshots?|reviewers?|disclosure|licen[sc]e"
    r"|(?:related|which|linked) issues?|user-facing|release notes?)\b",
    re.IGNORECASE,
)
# A squashed commit's title stands alone, whereas an item of a list is led in, wraps, or has the next one under it.
_SQUASHED_TITLE = re.compile(r"(?:\A\s*+|(?<![:\n])\n\n+)\* (?!.*\n +\S|.*(?:\n.+)*\n\* )(.*(?:\n[a-z].*)*)")
_ITEM = re.compile(r"^[-*] (.*)", re.MULTILINE)
_AFTERTHOUGHT = re.compile(
    r"(?:(?:address|apply|fix|run|more|code|cargo|pr|ci|tests?|review(?:er)?s?|comments?|feedback|suggestions?|from"
    r"|(?:rust|go)?fmt|(?:clang-)?format(?:ting)?|lint|clippy|typos?|nits?|wip|oops)\b\W*){1,5}$|fixup!",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"(?<!\S)\S*?(?:#|\bgh-|/issues/|/pull/)\d+[^\w\s]*(?!\S)")
_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|e[sd]?|s)$")
_SAYS_NOTHING = re.compile(
    r"an?|the|this|it|is|to|of|in|on|for|from|with|and|as|by|commit|pr|patch|change|part(?:ial(?:ly)?)?"
    r"|fix(?:e[sd])?|closes|resolves|relate[sd]|towards|follow(?:up)?|(?:bump|update)s?"
)
# Of `_likeness`.
_SAME_TITLE, _SAME_SUBJECT = 0.8, 0.4


def explanation(commit: Commit, body: str) -> list[str]:
    """The paragraphs of `body` that say more than the title. Of a squash, those of the commit that it is named for."""
    title = "" if has_stock_title(commit) else commit.title
    body = body[:20_000].replace("\r", "")
    if "…" in title:  # a host has moved the end of a long title into the body
        body = re.sub(r"\A\s*….*", "", body)
    body = _without_form_fields(_NOISE.sub("", with_code_as_spans(body)))
    for heading, text in _candidates(title, body):
        known = _stems(f"{title} {heading}")
        found = [words for words in paragraphs(text) if _stems(words) - known and not _is_stock(words)]
        if found and _lists_commits(found[0], title):
            del found[0]
        while found and found[-1].endswith(":"):
            found.pop()
        if found:
            return found
    return []


def _is_stock(paragraph: str) -> bool:
    return bool(_STOCK_PARAGRAPH.match(paragraph) or _AFTERTHOUGHT.match(paragraph))


def _without_form_fields(body: str) -> str:
    """Without headings, and without the answers to those that ask for something other than an explanation."""
    kept, start, is_wanted = [], 0, True
    for heading in _HEADING.finditer(body):
        kept += [body[start : heading.start()]] * is_wanted
        start, is_wanted = heading.end(), not _ASKS_FOR_OTHER_THINGS.search(heading[0])
    return "\n".join(kept + [body[start:]] * is_wanted)


def _candidates(title: str, body: str) -> Iterator[tuple[str, str]]:
    """Texts that may explain the title, the likeliest first, each with the squashed title that it stands under."""
    before, *parts = _SQUASHED_TITLE.split(body)
    yield "", before
    squashed = list(zip(parts[::2], parts[1::2], strict=True))
    likeness = [_likeness(heading, title) for heading, _ in squashed]
    # A title that was reworded is still that of the first commit. Later ones mostly explain only a reply to the review.
    if squashed and likeness[0] and max(likeness) < _SAME_TITLE:
        likeness[0] += _SAME_SUBJECT
    for place in sorted(range(len(squashed)), key=lambda place: -likeness[place]):
        if likeness[place] >= _SAME_SUBJECT:
            yield squashed[place]


def _lists_commits(paragraph: str, title: str) -> bool:
    """Some hosts list a squash's titles with no line between them."""
    items = _ITEM.findall(paragraph) if _ITEM.match(paragraph) else []
    afterthoughts = sum(bool(_AFTERTHOUGHT.match(item)) for item in items)
    return 0 < len(items) <= 2 * afterthoughts or any(_likeness(item, title) == 1 for item in items)


def _likeness(one: str, other: str) -> float:
    """From 0 to 1, by the words that two titles share."""
    ours, theirs = _stems(own_words(one)), _stems(own_words(other))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def _stems(words: str) -> set[str]:
    found = _WORD.findall(_REFERENCE.sub("", words).casefold())
    return {_ENDING.sub("", word) for word in found if not _SAYS_NOTHING.fullmatch(word)}
