"""What the names of folders, files and tags say about them."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from bot.core.language.keywords import QUERY_WORDS
from bot.core.language.phrases import word_set

# What is inside these is no part of the product, whatever it is called.
_FIXTURES = word_set(
    "fixtures fixture testfixtures testdata playground playgrounds snapshots mocks example examples samples demos"
    " thirdparty 3rdparty vendor nodemodules"
)
# What is inside these belongs to an area elsewhere.
_TESTS_AND_DOCS = word_set(
    "test tests testing unittests e2e spec specs benchmarks doc docs documentation sample external buildtools"
    " externals testutil testutils"
)
_SUPPORTING = _FIXTURES | _TESTS_AND_DOCS
# Each folder in these is a unit.
_COLLECTIONS = word_set(
    "backend backends target targets driver drivers plugin plugins platforms arch packages crates services apps"
    " components providers extensions"
)
_GENERIC = _TESTS_AND_DOCS | word_set(
    "src source sources lib libs include inc internal pkg cmd bin main java kotlin com org util utils common base misc"
    " shared helper helpers impl detail scripts tools build cmake bazel dist out resources assets static public private"
    " experimental modules backends target targets drivers plugins platforms packages crates services apps components"
    " readme changelog changes license contributing init index projects csrc configs extras"
)
_KINDS_OF_CHANGE = word_set(
    "feat feature fix fixes fixup bug bugfix hotfix chore refactor style perf ci deps depsdev nfc nfci wip rfc revert"
    " reland reapply rollback merge bump update cleanup minor skip skipci ciskip integrate lint typo automated pr"
    " backport breaking"
)
_UNFIT = _GENERIC | _KINDS_OF_CHANGE | QUERY_WORDS
# As tags, these name a kind of change or the whole project.
_NO_PLACE = word_set("test tests testing doc docs build src source main readme changelog changes misc")
_GENERIC_TAGS = _GENERIC - _NO_PLACE - QUERY_WORDS
_VERSION_OR_SHA = re.compile(r"v\d+x?|[0-9a-f]{7,}")
_NOT_LITERAL = re.compile(r"[*?\\]|(?:^|/)\.\.?(?:/|$)")
_GAP = re.compile(r"[\W_]+")
_LONE_UNDERSCORE = re.compile(r"(?<=[^\W_])_(?=[^\W_])")


def _with_gaps(text: str, gap: str) -> str:
    """A combining mark, as in Hindi, is part of its word, although `\\w` does not match it."""
    if text.isascii():
        return _GAP.sub(gap, text)
    letters = unicodedata.normalize("NFC", text)
    spaced = "".join(it if it.isalnum() or unicodedata.category(it)[0] == "M" else " " for it in letters)
    return re.sub(" +", gap, spaced)


@lru_cache(1 << 16)
def key_of(name: str) -> str:
    """`Wi-Fi` and `wifi` are one."""
    return _with_gaps(name, "").casefold()


def can_be_tag(key: str) -> bool:
    """A generic word is a name all the same where people use it as one."""
    return is_fit(key) or key in _GENERIC_TAGS


def is_fit(key: str) -> bool:
    """Whether it can be an area's name: it says where, and a question does not read it as anything else."""
    return 1 < len(key) <= 50 and key[0].isalpha() and key not in _UNFIT and not _VERSION_OR_SHA.fullmatch(key)


def as_name(text: str) -> str:
    """One word, as it is typed in a question."""
    return "_".join(_with_gaps(part, "-") for part in _LONE_UNDERSCORE.split(text)).strip("-_")[:64]


def words_of(text: str) -> list[str]:
    return _with_gaps(text, " ").split()


def stem_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def is_fixture(path: str) -> bool:
    return not _FIXTURES.isdisjoint(map(key_of, path.split("/")[:-1]))


def is_primary(path: str) -> bool:
    """Not hidden, and not among tests, docs or fixtures."""
    return "/." not in f"/{path}" and _SUPPORTING.isdisjoint(map(key_of, path.split("/")[:-1]))


def is_collected(path: str) -> bool:
    """Whether it lies directly in a folder such as `drivers` or `gpu_plugins`."""
    parent = path.rpartition("/")[0].rpartition("/")[2].lower()
    return parent in _COLLECTIONS or any(word in _COLLECTIONS for word in words_of(parent)[-1:] if word[-1] == "s")


def can_be_prefix(path: str) -> bool:
    """Nothing that the configuration would refuse or change."""
    return len(path) <= 300 and path == path.strip() and not _NOT_LITERAL.search(path)
