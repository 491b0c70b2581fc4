import pytest

from bot.core.commits.breaking import breakage, breaking_footer
from tests.support.history import commit

TITLES = {
    "feat(ink)!: mix colours in linear light": "marked",
    "[BREAKING] Count pages from one": "marked",
    "Drop the deprecated --nib flag (#12)": "removal",
    "[Ink] Remove `dry_time` option": "removal",
    "ink: drop support for parchment": "removal",
    "Finalize the deprecation of quill.blot": "removal",
    "[Press] Phase out movable type": "removal",
    "Rename ink-* compiler flags to dye-*": "rename",
    "Deprecate Quill.sharpen": "deprecation",
    "Add Pen and deprecate Quill": "deprecation",
    "Mark the blotter as deprecated": "deprecation",
    "Disallow wet ink by default": "default",
    "[Ink] Enable drying by default if the page is thin": "default",
    'Reapply "[Ink] Enable drying by default (#3)" (#5)': "default",
    "Change the default margin to 2 cm": "default",
    "Make vellum the default paper": "default",
    "Raise the minimum Python version to 3.12": "requirement",
    "Bump MSRV to 1.95.0": "requirement",
    "Update the MSRV job's cache": None,
    'Revert "Enable drying by default"': None,
    "Fix a deprecation warning": None,
    "Replace deprecated calls to blot": None,
    "Remove unused flag": None,
    "Remove uses of the deprecated blotter": None,
    "Remove a race from the option parser": None,
    "Rename a variable in flag parsing": None,
    "Fix the default margin": None,
    "Default to one column if the width is unknown": None,
    "Add a default constructor": None,
    "docs: remove deprecated advice": None,
    "[CI] Enable caching by default": None,
    "[Ink][NFC] Remove the trace flag": None,
    "Avoid breaking long lines": None,
}


@pytest.mark.parametrize(("title", "expected"), TITLES.items())
def test_what_a_title_says(title, expected):
    assert breakage(commit(title)) == expected


def test_a_footer_marks_it_and_says_what_to_do():
    marked = commit("Tidy", body="Why.\n\nBREAKING CHANGE: call `dry`\nfirst.\n\nRefs: #1")
    assert (breakage(marked), breaking_footer(marked)) == ("marked", "call `dry` first.")
    assert breakage(commit("Tidy", body="BREAKING CHANGE: none")) is None
