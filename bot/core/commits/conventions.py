"""What commit messages say by convention: tags, reviews, trailers, co-authors, routine work."""

import re
from functools import lru_cache
from typing import NamedTuple

from bot.core.commits.commit import Commit, Identity

_BRACKETS = re.compile(r"(?:\[[^\[\]]{1,80}\]\s*)+")
_SCOPE = re.compile(r"([\w./+-]{1,60}(?:, ?[\w./+-]{1,60}){0,5})(?:\(([^()]{1,80})\))?!?:(?![:/])")
_TAG_SEPARATOR = re.compile(r"\s*[\[\]/,]\s*")

_OWN_NUMBER = re.compile(r"\(([#!])(\d{1,9})\)\.?$")
_MERGED_NUMBER = re.compile(r"(?:Merge pull request|Merged? PR) #?(\d{1,9})\b")
_REVIEW_TRAILER = re.compile(
    r"^(?:(?:Reviewed-on|Pull[- ]Request(?: resolved)?|PR-URL|Part-of): *<?(https?://[^\s<>|]{1,300}/(\d{1,9}))/?>?"
    r"|See merge request \S*!(\d{1,9}))\s*$",
    re.MULTILINE,
)
_CO_AUTHOR = re.compile(r"^[ \t]*co-authored-by:([^<\n]*)(?:<([^>\n]*)>)?", re.IGNORECASE | re.MULTILINE)
_TRAILER = re.compile(
    r"(?:[a-z][a-z-]{0,40}-(?:by|id|on|to|revid|url|position|queue|review|submit)|ci-[a-z-]+|skip-ci|cc"
    r"|bug(?!:(?: \S+){6})|change-id"
    r"|differential revision|pull[- ]request(?: resolved)?|part-of|reviewed by|reviewers|subscribers|cq-[a-z-]+"
    r"|no-(?:try|presubmit|tree-checks)|benchmark-extra|runner-env)\s*:"
    r"|(?-i:(?:BUG|R|TBR|TEST|TESTED|CQ_\w+|[A-Z]+_[A-Z_]+_(?:REVIEW|ID))=|(?:Test|Flag|Changelog|Relnote): )"
    r"|(?:link|closes): *\S+$|fixes: [0-9a-f]{7,64} \(|[-=_*]{3,}\s*$|\(cherry picked from commit \w+\)"
    r"|see merge request \S+$"
    r"|(?:fixes|closes|resolves|refs?|issue):? +(?:\S*#\d+|https?://\S+)\.?$|\W*generated with \[?claude",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#{1,6} |(?:summary|description|context|overview|motivation):?$", re.IGNORECASE)
_CODE_BLOCK = re.compile(r"^```[^`\n]*\n(.*?)(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"^<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_LIST_ITEM = re.compile(r"(?:[-*•]|\d+[.)]) ")

_BOT = re.compile(
    r"\[bot\]|(?:\b|_)(?:bot|robot|autoroll(?:er)?|automerger)\b|(?:-|dep )roller\b|(?:dependa|build|merge)bot"
    r"|^renovate\b|github[ -]actions|copybara[ -]service",
    re.IGNORECASE,
)
# Claude, Devin and Jules are people's names too, so those count only with a product's name or address.
_AI_NAME = re.compile(
    r"\b(?:copilot|chatgpt|gpt-?\d|codex|openai|gemini|aider|codeium|windsurf|openhands|cursor ?agent|devin ai"
    r"|claude (?:code|opus|sonnet|haiku|\d))|^(?:cursor|amp)$",
    re.IGNORECASE,
)
_AI_ADDRESS = re.compile(
    r"(?:noreply|claude|codex)@(?:anthropic|openai)\.com|cursoragent@|@ampcode\.com|@aider\.chat", re.IGNORECASE
)
# NFC is also a radio, as in "nfc: fix the reader" and "Add NFC support".
_NFC = re.compile(
    r"(?-i:\bNFCI?\b(?! [a-z])|^NFCI?\b)|[\[(]nfci?[\]),]|\bnfci?\.?(?: \(#\d+\))?$|\bno functional change"
    r"|^style[:(]|\bclang-format\b|^(?:re)?format code",
    re.IGNORECASE,
)
_BUMP_FORMS = (
    r"integrates?/",
    r"integrates? (?:\S+ ){0,3}?(?:at|to|@|up ?to)[ @]?\S*(?:[0-9a-f]{7}|\d\.\d)",
    r"integrates? (?:llvm|\S+@|\S*[-/]project)",
    r"\S+[ -]integrate\b(?! \w+ \w)",
    r"bump(?:ing)? (?:\S+ )?(?:version )?(?:to|from) \S*\d\.\d[\d.]*+(?![a-z]{1,2}\b)",
    r"bump(?:ing)? (?:\S+ ){0,2}?(?:to|from) \S*(?:[0-9a-f]{7}|head\b|latest\b)",
    r"bump(?:ing)? (?:(?:the )?\S+ group|llvm|(?:various )?third.party|\S+@[0-9a-f]{7}|\S+/\S+ from )",
    r"bump(?:ing)? \S+(?: and \S+| version| requirements)?(?:\.? ?\(#\d+\)|\.?$)",
    r"roll (?!back|forward).{1,80}?(?:(?:from|to|\.\.) ?[0-9a-f]{7}|dependencies)",
    r"(?:update|bump|synchronize|upgrade) (?:(?:\S+ ){0,2}(?:submodules?|lock ?file)"
    r"|(?:(?:all|the|nightly|dev|python|npm|pip|go|cargo|third.party) )*dependenc(?:y|ies))"
    r"(?:\.? ?\(#\d+\)|\.?$| to )",
)
_BUMP = re.compile(
    r"(?:\[[^\[\]]{1,80}\]\s*)*+(?:(?:\w+\(deps(?:-dev)?\)|deps):|(?:\w+(?:\([^()]{1,40}\))?: )?(?:"
    + "|".join(_BUMP_FORMS)
    + "))",
    re.IGNORECASE,
)


class Review(NamedTuple):
    """A pull request, merge request or Gerrit change."""

    number: int
    sign: str = "#"
    url: str | None = None

    def __str__(self) -> str:
        return f"{self.sign}{self.number}"


def title_tags(title: str) -> list[str]:
    """The tags of a leading `[A][B/C]`, `scope:` or `type(scope):`, as typed. `B/C` is one too."""
    tags, position = [], 0
    if brackets := _BRACKETS.match(title):
        tags, position = re.findall(r"\[([^\]]*)\]", brackets[0]), brackets.end()
    if scope := _SCOPE.match(title, position):
        tags.append(scope[2] or scope[1])
    return [part for tag in tags for part in dict.fromkeys([*_TAG_SEPARATOR.split(tag.strip()), tag.strip()]) if part]


def review_of(commit: Commit) -> Review | None:
    """Its own review. Of several numbers in a title, only a last one in brackets is that."""
    if found := _OWN_NUMBER.search(commit.title, max(0, len(commit.title) - 14)):
        return Review(int(found[2]), found[1])
    if found := _MERGED_NUMBER.match(commit.title):
        return Review(int(found[1]))
    if trailers := _REVIEW_TRAILER.findall(commit.message[-1500:]):
        url, number, merge_request = trailers[-1]
        return Review(int(number), url=url) if url else Review(int(merge_request), "!")
    return None


def without_review(title: str) -> str:
    return _OWN_NUMBER.sub("", title).rstrip()


def paragraphs(body: str) -> list[str]:
    """The prose of a body, unwrapped, without trailers wherever they stand. A code block becomes a code span."""
    found: list[list[str]] = [[]]
    in_trailer = False
    text = _CODE_BLOCK.sub(lambda code: f"\n\n`{' '.join(code[1].replace('`', '').split()) or '…'}`\n\n", body[:20_000])
    for raw in _COMMENT.sub("", text).splitlines():
        line = raw.strip()
        in_trailer = bool(_TRAILER.match(line) or (in_trailer and line and raw[0].isspace()))
        if line and not (in_trailer or _HEADING.match(line)):
            found[-1].append(("\n" if _LIST_ITEM.match(line) else " ") + line)
        elif not line and found[-1]:
            found.append([])
    return ["".join(lines).strip() for lines in found if lines]


def co_authors(commit: Commit) -> list[Identity]:
    """People, other than the author, each once."""
    seen = {commit.author.name.casefold(), commit.author.email.casefold()} - {""}
    people = []
    for name, email in _CO_AUTHOR.findall(commit.message):
        person = Identity(name.strip(), email.strip())
        marks = {person.name.casefold(), person.email.casefold()} - {""}
        if person.name and seen.isdisjoint(marks) and not (is_bot(person) or _is_ai_tool(person)):
            people.append(person)
            seen |= marks
    return people


def _is_ai_tool(who: Identity) -> bool:
    return bool(_AI_NAME.search(who.name) or _AI_ADDRESS.search(who.email) or who == ("Claude", ""))


@lru_cache(1 << 14)
def is_bot(who: Identity) -> bool:
    return bool(_BOT.search(who.name) or _BOT.search(who.email.partition("@")[0]))


def is_nfc(title: str) -> bool:
    """Whether it says that it changes no behaviour."""
    lowered = title.lower()
    return any(map(lowered.__contains__, ("nfc", "functional", "style", "format"))) and bool(_NFC.search(title))


def is_bump(title: str) -> bool:
    """Whether it moves a dependency: a bump, a roll or an integrate."""
    return _BUMP.match(title, 0, 300) is not None
