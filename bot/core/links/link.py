"""A link from a commit to an earlier one, and the table of their kinds."""

from typing import Literal, NamedTuple

LinkKind = Literal["reverts", "relands", "copies", "fixes", "mentions"]
# Of a revert: it leaves most of its target in place, or it undoes it exactly with no sign of trouble.
Nuance = Literal["", "partial", "calm"]


class Link(NamedTuple):
    source: int
    kind: LinkKind
    target: int
    nuance: Nuance = ""
    # The sentence in which the source cites the target, where the link rests on that.
    quote: str = ""


class LinkTraits(NamedTuple):
    active: str  # "X reverts Y"
    passive: str  # "Y was reverted by X"
    # The kind of commit that the source thereby is.
    makes: str | None
    # Whether the source is the same change as the target.
    continues: bool = False
    # Whether posts and lists show it, so that the target's post is edited. A card shows every link.
    is_news: bool = True


LINKS: dict[LinkKind, LinkTraits] = {
    "reverts": LinkTraits("reverts", "reverted by", "revert"),
    "relands": LinkTraits("relands", "relanded in", "reland", continues=True),
    "copies": LinkTraits("copies", "copied as", "backport", continues=True, is_news=False),
    "fixes": LinkTraits("follows up", "fixed or followed up by", "fix"),
    "mentions": LinkTraits("mentions", "mentioned by", None, is_news=False),
}
