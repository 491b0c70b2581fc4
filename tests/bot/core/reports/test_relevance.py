import pytest

from bot.config import Area
from bot.core.areas.atlas import Atlas
from bot.core.areas.codeowners import Codeowners
from bot.core.areas.lineage import Lineage
from bot.core.areas.rules import Areas
from bot.core.commits.kinds import Habits, kinds_of
from bot.core.query.query import only
from bot.core.reports.relevance import Muting, relevance
from tests.support.history import commit

RULES = Areas(
    [
        Area(name="AMD", prefixes=["amd"], tags=["rocm"], keywords=["gfx"]).rule("quill"),
        *(Area(name=name, prefixes=[name], shared=name == "gpu").rule("quill") for name in ("a", "b", "c", "gpu")),
    ]
)
AREAS = Atlas(RULES, Lineage(), Codeowners())
MANY = ["amd/x.c", *(f"other/{number}.c" for number in range(30))]
FEW = MANY[:5]


@pytest.mark.parametrize(
    ("title", "paths", "expected"),
    [
        ("Rename a thing", MANY, "sweep"),
        ("Rename a thing", FEW, None),
        ("Rename a thing. NFC", FEW, "sweep"),
        ("Rename a thing. NFC", FEW[:4], None),
        ("Rename a thing", ["amd/x", "a/x", "b/x", "c/x", "y"], "sweep"),
        ("Rename a thing", ["amd/x", "a/x", "b/x", "gpu/x", "y"], None),
        ("Rename the flags for gfx950", MANY, None),
        ("Rename the AMD flags", MANY, None),
        ("Bump zlib to 1.3", ["amd/x.c"], "bump"),
        ("[ROCm] Bump zlib to 1.3", MANY, None),
        ('Revert "Bump zlib to 1.3"', MANY, None),
    ],
)
def test_what_is_routine(title, paths, expected):
    made = commit(title, *paths)
    kinds = ["revert"] if title.startswith("Revert") else kinds_of(made, Habits())
    assert relevance(made, kinds, AREAS, [(only("area", "AMD"),)]).routine == expected


def test_a_subscription_to_a_path_has_that_paths_files():
    found = relevance(commit("Work", "amd/x.c", "docs/a.md", "a/y.c"), [], AREAS, [(only("path", "docs/"),)])
    assert (found.files, found.here, found.elsewhere) == (("docs/a.md",), [], ["AMD", "a"])


def test_muting():
    muting = Muting(["ADA@example.org"], ["^wip"])
    other = ("Ravi Rao", "r@example.org")
    muted = [
        muting.mutes(made) for made in (commit("A"), commit("WIP: a", author=other), commit("Swipe", author=other))
    ]
    assert muted == [True, True, False]
