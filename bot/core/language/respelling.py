"""Shorthand, as the words that it stands for: `what's`, `last7d`, `since:friday`, `-test/`, `w/o`."""

import re
from collections.abc import Callable, Iterable

from bot.core.language.chat.chat_words import COULD_BE_CHAT
from bot.core.language.commit_kinds import KIND_WORDS
from bot.core.language.phrases import word_set
from bot.core.language.time.dates import MONTH_NUMBERS
from bot.core.language.time.periods import SECONDS, WEEKDAY_NUMBERS
from bot.core.language.typed_text import FULL_STOP, Word
from bot.core.query.schedule import WEEKDAYS
from bot.core.query.timespans import MONTHS

_WHOLE_WORDS = {
    "w/": "with", "w/o": "without", "b/w": "between", "btwn": "between", "and/or": "or", "&": "and", "&&": "and",
    "+": "and", "|": "or", "||": "or", "->": "to", "→": "to", "=>": "to", "whats": "what is", "whos": "who is",
    "hows": "how is", "can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not", "im": "i am",
    "let's": "let us", "lemme": "let me", "gimme": "give me", "wanna": "want to", "what'd": "what did",
    "--no-merges": "no merges", "--oneline": "", "-n": "limit", "--": "", "wrt": "about", "w.r.t": "about",
    ">=": "since", ">": "after", "<": "before", "<=": "until", "..": "to", "@commitcast": "",
    "wats": "what is",
    "excl": "excluding", "incl": "including", "prev": "previous",
}  # fmt: skip
_CONTRACTIONS = {"'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'m": "am", "'s": "is"}
_SUBJECTS = word_set("i you we they he she it that there here what who how where when")
_ABBREVIATIONS = {*MONTH_NUMBERS, *WEEKDAY_NUMBERS, "vs", "excluding", "including", "no", "mr"} - {*MONTHS, *WEEKDAYS}
_UNIT = "|".join(sorted(SECONDS, key=len, reverse=True))
_MONTH = "|".join(MONTH_NUMBERS)
_DAY_NAME = "|".join([*MONTH_NUMBERS, *WEEKDAY_NUMBERS])
# Each is tried on a whole word, and the first that fits rewrites it.
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), words)
    for pattern, words in [
        (r"(do|does|did|is|are|was|were|has|have|had|could|would|should)n'?t", r"\1 not"),
        (r"(.+)'s|(.+s)'", r"\1\2 's"),
        (r"(\d{4}-[\d-]+|\d{4}(?=\.\.\d{4}$))\.\.\.?(\d{4}(?:-[\d-]+)?)", r"\1 to \2"),
        (r"(\d{4}-\d\d-\d\d)\.\.", r"since \1"),
        (r"\.\.(\d{4}-\d\d-\d\d)", r"until \1"),
        (r"(20\d\d)[-–](20\d\d)", r"\1 to \2"),
        (r"(v?\d+(?:\.\d+)+)(?:->|→|[-–])(v?\d+(?:\.\d+)+)", r"\1 to \2"),
        (r"(?:--)?(since|until|before|after|from|in|last|limit)[:=]([^:].*)", r"\1 \2"),
        (r"--(since|until|before|after|author|limit)=?", r"\1"),
        (r"--(?:grep=|max-count=(?=\d))(.+)", r"\1"),
        (r"(?:--)?(repo|branch|area|path|author|by)=(.*)", r"\1:\2"),
        (r"is:(\w+)", r"\1"),
        (r"-n(\d+)", r"limit \1"),
        (rf"(last|past)[-_]?(\d+)[-_]?({_UNIT})", r"\1 \2 \3"),
        (r"(last|past|this)[-_]?(week|month|quarter|year|release)", r"\1 \2"),
        (r"(last|latest|top)-?(\d{1,3})", r"\1 \2"),
        (rf"(\d+)[-.]({_UNIT})(?:[-.](ago))?", r"\1 \2 \3"),
        (rf"-(\d+(?:{_UNIT}))", r"last \1"),
        (rf"({_DAY_NAME})(?:[-–]|\.\.)({_DAY_NAME})", r"\1 to \2"),
        (rf"({_MONTH})-?(\d\d?|20\d\d)|(mid)-({_MONTH})", r"\1\3 \2\4"),
        (rf"(\d\d?)-?({_MONTH})(?:-?(20\d\d))?", r"\1 \2 \3"),
        (r"(20\d\d)[-/]?([qh][1-4])|([qh][1-4])[-/]?(20\d\d)", r"\2\3 \1\4"),
        (r"(pre|post)-(v?\d[\d.-]*)|([<>]=?)(v?\d[\d.-]*)", r"\1\3 \2\4"),
        (r"(year|month|week)-to-date", r"\1 to date"),
        (r"[-!]([^\W\d]\w.*|[/*].+)", r"not \1"),
    ]
]
_TAGS = re.compile(r"(?:\[[^\[\]/]+\])+")
_AFFIXED = re.compile(r"(non|no)-?(.+)|(.+)-(?:related|specific|only)", re.IGNORECASE)


def respelt(words: Iterable[Word], is_name: Callable[[str], bool]) -> list[Word]:
    """`is_name` knows the areas and kinds of commit: `non-nfc` is two words, and `non-contiguous` one."""
    found: list[Word] = []
    for word in words:
        before = found[-1].text.casefold() if found and not found[-1].is_quoted else ""
        if word.is_quoted:
            found.append(word)
        elif before == "#" and word.text.isdecimal():
            found[-1] = Word("#" + word.text)
        elif word != FULL_STOP or before not in _ABBREVIATIONS:
            found += map(Word, _parts(word.text, is_name))
    return found


def _parts(text: str, is_name: Callable[[str], bool]) -> list[str]:
    key = text.casefold()
    if (key in COULD_BE_CHAT and key not in _WHOLE_WORDS) or is_name(key):
        return [text]
    if key in ("--help", "-h"):
        return [key]
    if key in _WHOLE_WORDS:
        return _WHOLE_WORDS[key].split()
    stem, apostrophe, ending = key.rpartition("'")
    if apostrophe + ending in _CONTRACTIONS and stem in _SUBJECTS:
        return [stem, _CONTRACTIONS[apostrophe + ending]]
    if "/" in key and KIND_WORDS.issuperset(key.split("/")):
        return text.replace("/", " or ").split()
    if _TAGS.fullmatch(text):
        return [tag for tag in re.split(r"[\[\]]", text) if tag]
    if (affixed := _AFFIXED.fullmatch(text)) and (affixed[3] or is_name(affixed[2].casefold())):
        return [affixed[3]] if affixed[3] else ["not", affixed[2]]
    for pattern, words in _REWRITES:
        if found := pattern.fullmatch(text):
            parts = found.expand(words).split()
            return [each for part in parts for each in (_parts(part, is_name) if len(part) < len(text) else [part])]
    return [text]
