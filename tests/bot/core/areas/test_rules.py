import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from bot.config import Area
from bot.core.areas.atlas import Atlas
from bot.core.areas.codeowners import Codeowners
from bot.core.areas.lineage import Lineage
from bot.core.areas.rules import Areas, check_glob
from bot.core.commits.paths import PathPattern
from tests.support.history import commit


def areas_of(title, *paths, **rule):
    return bool(Atlas(Areas([Area(name="A", **rule).rule("quill")]), Lineage(), Codeowners()).of(commit(title, *paths)))


@pytest.mark.parametrize(
    ("path", "rule", "expected"),
    [
        ("backend/a1/f.c", {"prefixes": ["backend/a1"]}, True),
        ("backend/a1", {"prefixes": ["backend/a1/"]}, True),
        ("backend/a10/f.c", {"prefixes": ["backend/a1"]}, False),
        ("x/backend/a1/f.c", {"prefixes": ["backend/a1"]}, False),
        ("BackEnd/A1/f.c", {"prefixes": ["backEND/a1"]}, True),
        ("anything", {"prefixes": ["/"]}, True),
        ("a/ROCDLPass.cpp", {"globs": ["*rocdl*"]}, True),
        ("a/rocdl/x/y.c", {"globs": ["ROCDL/"]}, True),
        ("a/rocdl", {"globs": ["rocdl/"]}, False),
        ("t/x_gfx942.mlir", {"globs": ["*gfx[0-9]*"]}, True),
        ("runtime/rocdl.c", {"globs": ["*rocdl*", "!/runtime/**"]}, False),
        ("runtime/rocdl.c", {"globs": ["*rocdl*"], "exclude": ["/runtime/"]}, False),
        ("gpu/gen/a.c", {"prefixes": ["gpu"], "exclude": ["gen/"]}, False),
        ("cafe\u0301/a.c", {"prefixes": ["Caf\u00e9"]}, True),
        ("док/Файл.md", {"prefixes": ["ДОК"]}, True),
    ],
)
def test_paths(path, rule, expected):
    assert areas_of("Work", path, **rule) is expected


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("[ROCm] Fix", True),
        ("[Codegen] [HAL/ROCM] Fix", True),
        ("[a, rocm]: Fix", True),
        ("rocm: fix", True),
        ("fix(rocm)!: break", True),
        ("rocm(docs): fix", False),
        ("Fix [ROCm] later", False),
        ("[ROCmFoo] Fix", False),
        ("rocm::run is slow", False),
    ],
)
def test_tags(title, expected):
    assert areas_of(title, "x.c", tags=["rocm"]) is expected


_paths = st.lists(st.sampled_from(["a", "b", "ab", "a.c", "[a]"]), min_size=1, max_size=4).map("/".join)
_globs = st.lists(st.sampled_from(["a", "b", "*", "**", "/", "?", "[ab]", "[!a]", "\\[", ".c"]), min_size=1, max_size=6)


@given(_globs.map("".join), _paths)
def test_the_shortcut_before_a_glob_never_changes_its_result(glob, path):
    try:
        check_glob(glob)
    except ValueError:
        return
    assert areas_of("Work", path, globs=[glob]) == GitIgnoreSpec.from_lines([glob]).match_file(path)


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("Common/GPU", "src/common/gpu/a.c", True),
        ("Common/GPU", "src/uncommon/gpu/a.c", False),
        ("/src", "lib/src/a.c", False),
        ("./src/", "src/a.c", True),
        ("src/**/a.c", "src/a.c", True),
        ("src/**/a.c", "x/src/y/z/a.c", True),
        ("src/*.c", "src/y/a.c", False),
        ("Pre*", "x/prefetch/a.c", True),
        ("app/[id].tsx", "app/[id].tsx", True),
        ("*a" * 40 + "b", "a" * 200, False),
    ],
)
def test_paths_in_questions(pattern, path, expected):
    assert PathPattern(pattern).covers(path) is expected


@pytest.mark.parametrize(("excluded", "others", "expected"), [(2, 1, False), (1, 1, True), (0, 0, True)])
def test_a_tag_yields_where_most_files_are_excluded(excluded, others, expected):
    paths = [*(f"Runtime/{n}.c" for n in range(excluded)), *(f"compiler/{n}.c" for n in range(others))]
    area = Area(name="A", tags=["amd"], exclude=["/runtime/"])
    assert bool(Areas([area.rule("quill")]).by_tag(commit("[AMD] Work", *paths))) == expected
