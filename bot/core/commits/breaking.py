"""Whether a commit's message says that those who upgrade must take note, and why."""

import re
from typing import Literal

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import heading, own_words, title_tags

Breakage = Literal["marked", "removal", "requirement", "rename", "deprecation", "default"]

_FOOTER = re.compile(r"^BREAKING[ -]CHANGES?:(?! *(?i:none|no|n/a)\b)\s*(.*(?:\n.+){0,20})", re.MULTILINE)
_MARK = re.compile(
    r"[\[(](?:bc[ -])?breaking(?:[ -]changes?)?[\])]|^breaking(?:[ -]changes?)?:|💥|:boom:", re.IGNORECASE
)

# Nearly every title has none of these, and needs no closer look.
_HINTS = (
    "!:",
    "breaking",
    "💥",
    ":boom:",
    "default",
    "deprecat",
    "remov",
    "drop",
    "delet",
    "renam",
    "retir",
    "phas",
    " min",
    "msrv",
)
_RELAND = re.compile(r"^re-?(?:apply|land):? [\"']?", re.IGNORECASE)
# Work that no user meets, by its tag or type, and by its words.
_INWARD_TAG = re.compile(
    r"nfci?|ci|tests?|testing|t\d*|docs?|documentation|chore|style|lint|typing|infra|docker|benchmarks?|tox|makefile"
    r"|pre-commit"
)
_INWARD_WORDS = re.compile(
    r"\b(?:nfci?|tests?|testing|ci|docs?|documentation|docstrings?|comments?|typos?|readme|lint\w*|workflows?|runners?"
    r"|unused|unneeded|unnecessary|redundant|useless|dead|stale|leftover|duplicated?|internal|private|no-?op|todo"
    r"|uses?(?= of)|usages?|references?|mentions?|calls?|warnings?|workarounds?|guards?|checks? for|manual"
    r"|and replace)\b"
    r"|\(\)`? flags?\b"
)

_REMOVE = r"(?:remov(?:e[sd]?|ing)|drop(?:s|ped|ping)?|delet(?:e[sd]?|ing)|retir(?:e[sd]?|ing))"
# The words of the thing that a verb acts on, which end where another phrase begins.
_THING = r"(?:(?!(?:in|from|for|to|with|when|if|of|on|by|after|that|since|as|using|via|and (?:use|add))\b)\S+ ){0,5}?"
_SWITCH = r"(?:(?:flag|option|setting|env(?:ironment)? var(?:iable)?)s?(?![\w-])(?: alias(?:es)?)?|[`'\"]?--[a-z]\S*)"
_ENDS = r"(?=$|[.,;:]| (?:from|to|in|for|and|of|as|on|that|which|now|since|flags?|options?)\b| [`'\"(-])"
_START = r"(?:^|[,;.] |\band )(?:(?:finally|fully|officially|formally|hard|soft|also)[ -])?"
_CHOOSE = r"(?:re-?|dis)?(?:enabl|disabl|deny|turn|us|switch|mak|set|allow|prefer)\w*"
_CHANGE = r"(?:chang|switch|flip|rais|lower|increas|decreas|reduc|bump|updat|set)\w*"
_WORDINGS: tuple[tuple[Breakage, str], ...] = (
    ("removal", rf"{_START}{_REMOVE} {_THING}(?:{_SWITCH}{_ENDS}|support(?: for |{_ENDS})|(?:\S+-)?deprecated )"),
    ("removal", r"^(?:finali[sz]e|finish|complete|expire)\w* (?:\S+ ){0,3}?deprecations?\b"),
    ("removal", rf"{_START}phas(?:e[sd]?|ing) out "),
    (
        "requirement",
        r"^(?:bump|rais|increas|updat)\w* (?:the )?min(?:imum|imal)? (?:\S+ ){0,3}?(?:version|requirement)",
    ),
    ("requirement", r"^(?:bump|rais|increas|updat|upgrad)\w* (?:the |our )?msrv(?: to | from |\.?$)"),
    ("rename", rf"{_START}renam(?:e[sd]?|ing) {_THING}{_SWITCH}{_ENDS}"),
    ("deprecation", rf"{_START}deprecat(?:es?|ing)\b|^deprecated [`\w]+[.`]|^mark\w* .{{1,80}} deprecated\b"),
    ("default", rf"{_START}{_CHOOSE} .{{1,100}} by default\b"),
    ("default", rf"{_START}{_CHANGE} {_THING}defaults?(?![\w.-])"),
    ("default", rf"{_START}default(?:s|ing)? (?:\S+ )?to (?!.* (?:if|when) )"),
    ("default", rf"{_START}ma(?:kes?|de|king) {_THING}(?:the (?:new )?default\b(?! value)|default$)"),
)
_FORMS = [(kind, re.compile(wording)) for kind, wording in _WORDINGS]


def breakage(commit: Commit) -> Breakage | None:
    """A mark is believed. Short of one, the title must name the act: "Fix a deprecation warning" breaks nothing."""
    title = commit.title[:300]
    if breaking_footer(commit):
        return "marked"
    if not any(map(title.lower().__contains__, _HINTS)):
        return None
    if heading(commit.title).is_breaking or _MARK.search(title):
        return "marked"
    words = own_words(_RELAND.sub("", title)).lower()
    if words.startswith(("revert", "merge ")) or _INWARD_WORDS.search(words):
        return None
    kind = next((kind for kind, form in _FORMS if form.search(words)), None)
    # A deprecation changes no behaviour yet, so it is often typed as a chore.
    return None if _inward_tags(commit.title) - ({"chore"} if kind == "deprecation" else set()) else kind


def breaking_footer(commit: Commit) -> str | None:
    """What follows `BREAKING CHANGE:`."""
    found = _FOOTER.search(commit.message) if "BREAKING" in commit.message else None
    return found and (" ".join(found[1].split()) or None)


def _inward_tags(title: str) -> set[str]:
    return set(filter(_INWARD_TAG.fullmatch, map(str.lower, (heading(title).type or "", *title_tags(title)))))
