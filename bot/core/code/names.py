"""The names in a text: identifiers, flags and keys. None that may be a secret."""

import re
import string
from fnmatch import translate

import re2

SHORTEST, LONGEST = 2, 100

_OF_A_NAME = (string.ascii_letters + string.digits + "_-").encode()
_SPACED = bytes(byte if byte in _OF_A_NAME else ord(" ") for byte in range(256))
_JOINED = re.compile(rb"[a-z\d][_A-Z]|[A-Z]_")
_AFTER_AN_ESCAPE = re.compile(rb"\\[nt]([\w-]+)")
_AS_TYPED = re.compile(r"[A-Za-z_*][\w*-]*", re.ASCII)

# A password has no shape of its own, but what it is given to has a name. RE2 scans several times faster than `re`.
_OF_A_SECRET = rb"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret)[_-]?key)"
_GIVEN_SECRET = re2.compile(
    rb"""(?i)(%b["']?\]?(?:: *[&\w]+ )?)(?: *[:=]+>? *| +)[bru]?["'`][^"'`\s]{6,}["'`]|(://)[^\s:/@]+:[^\s/@]+@"""
    rb"""|(?m:(%b)(?:: +|=| = )[\w!@#%%^&*+/-]*\d[\w!@#%%^&*+/=-]*(?: +#|\r?$))""" % (_OF_A_SECRET, _OF_A_SECRET)
)
_ISSUED = re.compile(
    rb"(?:xox[a-z]|xapp|glpat|sk|gh[pousr]|github_pat|[sr]k_(?:live|test))[_-][\w-]*\d|A[KS]IA[A-Z\d]{16}"
)
_LONG_RUN = re.compile(rb"[A-Za-z\d]{12,}")
_HEX = re.compile(rb"(?=.*\d)(?:[a-f\d]+|[A-F\d]+)")
_SYLLABLES = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_RARE, _COMMON = b"jkqvwxyz", b"aeinorst"
# Of 24,000 long names in three compilers, one in 700 is odder than this. One random key in 150 is not.
_ODDEST = 24


def without_secrets(text: bytes) -> bytes:
    """Each line is changed by what it has itself, and none is added or taken away."""
    return _GIVEN_SECRET.sub(lambda found: found[1] or found[2] or found[3], text)  # type: ignore[no-any-return]


def tokens(text: bytes) -> list[bytes]:
    """All that could be names. This is several times quicker than a pattern, and each is judged only once."""
    return text.translate(_SPACED).split()


def all_tokens(text: bytes) -> list[bytes]:
    r"""In no order. The `t` of `"\t--verbose"` is no part of a name, but that of `C:\temp_dir` is, so both count."""
    return tokens(text) + _AFTER_AN_ESCAPE.findall(text)


def names_of(token: bytes) -> tuple[bytes, ...]:
    """A dash may be a minus, so `row_count-1` is also a use of `row_count`."""
    name = token.strip(b"-")
    if b"-" not in name:
        return (name,) if _is_a_name(name) else ()
    if may_be_secret(name):
        return ()
    return tuple(filter(_is_a_name, [name, *filter(_JOINED.search, name.split(b"-"))]))


def _is_a_name(text: bytes) -> bool:
    return SHORTEST <= len(text) <= LONGEST and not text[:1].isdigit() and not may_be_secret(text)


def may_be_secret(name: bytes) -> bool:
    if len(name) < 12:
        return False
    if any(_HEX.fullmatch(run) or _oddness(run) > max(_ODDEST, len(run)) for run in _LONG_RUN.findall(name)):
        return True
    return len(name) >= 20 and _ISSUED.match(name) is not None


def _oddness(run: bytes) -> int:
    """Unlike words, random text has rare letters as often as common ones, and keeps changing between cases."""
    rare, common = (len(run) - len(run.lower().translate(None, letters)) for letters in (_RARE, _COMMON))
    return 3 * rare + 3 * len(_SYLLABLES.findall(run)) - common


def looks_like_code(name: bytes) -> bool:
    """Unlike a word of a sentence."""
    return _JOINED.search(name) is not None or name.count(b"-") > 1


def as_typed(text: str) -> str | None:
    """The name or pattern that someone means by `--a-flag=1`, `Class::method` or `module.function`."""
    last = re.split(r"::|\.|->", re.split(r"[=(<]", text.strip("`'\""))[0])[-1].strip("-!@$")
    return last if _AS_TYPED.fullmatch(last) and (SHORTEST <= len(last) <= LONGEST or last == "*") else None


class NamePattern:
    """A name in which `*` stands for anything."""

    def __init__(self, text: str) -> None:
        self.matches = re.compile(translate(text).encode(), re.IGNORECASE).match
        self.matches_its_case = re.compile(translate(text).encode()).match if "*" in text else text.encode().__eq__
        start, star, _ = text.lower().partition("*")
        # Every match sorts between these, in lower case.
        self.low, self.high = start, start + ("~" if star else "!")
