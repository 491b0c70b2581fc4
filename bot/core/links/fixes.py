"""Finds the commits that a commit blames or follows up. Any other citation is a mention."""

import re

from bot.core.commits.kinds import says_fix
from bot.core.links.case import Case, Cited

_FAULT = r"(?:regression|bug|breakage|failure|crash|typo|issue|error|mistake|leak|problem|oversight|warning|fallout)s?"
_SLIP = r"(?:accidental|erroneous|mistaken|incorrect|inadvertent|wrong|unintentional)ly"
_TO_IT = (
    r"(?:[\s:(\[,]+(?:(?:the|my|our|recent|previous|earlier|commit|change|patch|PR|CL"
    r"|pull request)\b|\S+ and\b))*[\s:(\[`\"']*$"
)

_BLAMES_BEFORE = re.compile(
    rf"(?:(?<!\bto )(?<!\bthe )(?<!\ba )\b(?:fix(?:es|ing)?|amends?|corrects?)|\b(?:fix[ -]?up|hotfix"
    rf"|fix[ -]forward)(?: (?:for|to|of))?"
    r"|\bfollow(?:ing|s)?[ -]?up(?: (?:fix|PR|change|commit|patch))?(?: (?:to|for|of|on|from"
    r"|after))?|^\W*(?:this is )?(?:an? )?fix (?:for|to)"
    rf"|\b{_FAULT}(?: \S+){{0,6}}? (?:introduced|caused) (?:by|in|with)|\b{_FAULT} (?:from|in|of|since|due to|after)"
    rf"|\b(?:broken?|regressed|missed|forgot(?:ten)?|overlooked|failing|fails|{_SLIP}(?: \S+){{1,5}}?)"
    rf" (?:in|by|since|after|with|from|as of)|\bregressed-by|\bbisect\w* (?:\w+ )?to){_TO_IT}",
    re.IGNORECASE,
)
_BLAMES_AFTER = re.compile(
    rf"[\s,)\]`]*(?:which |that |we |I |has |had )*(?:{_SLIP}|broke|regressed|forgot|missed|failed to|neglected|caused"
    rf"|introduced (?:an?|the|this|some) (?:\S+ ){{0,2}}{_FAULT})\b",
    re.IGNORECASE,
)
# These only place an earlier commit in time, so they blame it only in a commit that calls itself a fix.
_DATES_BEFORE = re.compile(rf"\b(?:(?:introduced|caused) (?:by|in|with)|since|after){_TO_IT}", re.IGNORECASE)
_DATES_AFTER = re.compile(r"[\s,)\]`]*(?:introduced|changed|removed|made|started)\b", re.IGNORECASE)
_CREDITS = re.compile(
    r"\b(?:(?:fixed|resolved|addressed|solved) (?:by|in|with)|similar to|same as|like)\b(?: \S+){0,4} ?$", re.I
)


def find_fixes(case: Case) -> None:
    if case.has("revert") or case.has("backport"):
        return
    for cited in case.cited:
        if not case.ledger.are_linked(case.commit, cited.target) and _is_blamed(case, cited):
            for part in case.parts(cited.target):
                case.link("fixes", part, cited_as=cited.citation)


def _is_blamed(case: Case, cited: Cited) -> bool:
    before, after = cited.citation.before[-160:], cited.citation.after
    if _CREDITS.search(before) or case.ledger.is_removal(cited.target):
        return False
    if _BLAMES_BEFORE.search(before) or _BLAMES_AFTER.match(after):
        return True
    is_dated = _DATES_BEFORE.search(before) or _DATES_AFTER.match(after)
    return bool(is_dated) and says_fix(case.commit.title) and case.overlaps(cited.target)


def find_mentions(case: Case) -> None:
    for citation, target in case.cited:
        if not case.ledger.are_linked(case.commit, target):
            case.link("mentions", target, cited_as=citation)
