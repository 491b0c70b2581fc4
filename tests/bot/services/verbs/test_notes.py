import json

import pytest

from bot.config import load_config
from bot.core.errors import QuestionError
from bot.core.query.typed_question import TypedQuestion
from bot.render.blocks import as_text
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.intake import sync
from bot.services.verbs import notes
from handlers.cli.asking import query
from tests.support.bot import URL, make_config
from tests.support.history import DAY, NOW, ask, asked, reply_to, store
from tests.support.records import record
from tests.support.repository import Repository


def sections(context, text, **options):
    return {entry.commit.title: section for section, entry in ask(context, text, **options).covered}


def document(context, text, as_markdown=True, **options):
    with asked(context, text, **options) as (question, parsed):
        return notes.VERB.text(Wording(context.config), question, parsed, 20, as_markdown)


SECTIONS = {
    ("Drop the --nib flag (#1)", "cpu/a.c"): "breaking",
    ("chore(deps)!: need zlib 2", "cpu/a.c"): "breaking",
    ("[CPU] Add blotting", "cpu/a.c"): "features",
    ("feat(ink): quicker drying", "cpu/a.c"): "features",
    ("Support vellum and add tests", "cpu/a.c"): "features",
    ("[Fix][CPU] Count pages", "cpu/a.c"): "fixes",
    ("Avoid a crash", "cpu/a.c"): "fixes",
    ("Add missing bounds check", "cpu/a.c"): "fixes",
    ("Rework the press", "cpu/a.c"): "other",
    ("docs: add a guide", "docs/a.md"): "other",
    ("Add tests of the press", "cpu/test/a.c"): "routine",
    ("ci: fix caching", "tools/cache.sh"): "routine",
    ("Tidy. NFC", "cpu/a.c"): "routine",
    ("Bump zlib from 1.2 to 1.3", "deps.txt"): "routine",
}


def test_each_change_is_in_one_section(context):
    store(context, *(record(title, path, when=NOW - DAY) for title, path in SECTIONS))
    assert sections(context, "notes last 2d") == {title: section for (title, _), section in SECTIONS.items()}
    said = document(context, "release notes last 2d")
    headings = [line for line in said.splitlines() if line.startswith("## ")]
    assert headings[:4] == ["## Breaking changes", "## Features", "## Fixes", "## Other changes"]
    assert f"- Drop the --nib flag ([#1]({URL}/pull/1)) · Ada Quill\n" in said
    assert "Routine: 2 test, CI or housekeeping changes, 1 NFC change, 1 bump" in said


def test_many_changes_go_by_their_narrowest_common_topic(context):
    tags = ["[Ink][Red]"] * 3 + ["[Ink][Blue]", "[ink]", "[Ink]", "[Ink]", "[Nib]"]
    store(context, *(record(f"{tag} Add {n}", "a.c", when=NOW - DAY) for n, tag in enumerate(tags)))
    topics = ask(context, "notes last 2d").sections["features"]
    assert [(title, len(found)) for title, found in topics] == [("Ink", 4), ("Red", 3), (None, 1)]


def test_a_digest_has_breaking_changes_straight_after_reverts(context):
    undone = record("Cache loads", "cpu/a.c", when=NOW - 2 * DAY)
    revert = record('Revert "Cache loads"', "cpu/a.c", body=f"This reverts commit {undone['commit']}.", when=NOW - DAY)
    larger = [record(f"Rework {n}", *(f"cpu/{n}/{m}.c" for m in range(9)), when=NOW - DAY) for n in range(20)]
    store(context, undone, record("Drop the --nib flag", "cpu/b.c", when=NOW - DAY), *larger, revert)
    said = as_text(reply_to(context, "digest cpu"))
    assert said.index("Reverted") < said.index("Breaking changes\n• Drop the --nib") < said.index("Rework")
    assert said.count("--nib") == 1


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    git = Repository(folder / "repo")

    def revert(sha, title):
        git.git("revert", "--no-commit", sha)
        return git.commit(title, body=f"This reverts commit {sha}.")

    shipped, wavering = git.commit("Add ink", "cpu/ink.c"), git.commit("Add wax", "cpu/wax.c")
    git.git("tag", "v1.0.0")
    revert(git.commit("[ROCDL] Add a cache", "cache.c"), "Back out the cache")
    revert(revert(git.commit("Add nibs", "cpu/nib.c"), 'Revert "Add nibs"'), 'Reapply "Add nibs"')
    revert(revert(wavering, 'Revert "Add wax"'), 'Reapply "Add wax"')
    revert(shipped, 'Revert "Add ink"')
    picked, late = git.commit("Fix the totals", "cpu/sum.c"), git.commit("[ROCDL] Add vellum", "vellum.c")
    git.git("checkout", "-q", "-b", "topic")
    git.commit("Add a press", "cpu/press.c", author="Ravi Rao <ravi@example.org>")
    git.commit("Address comments", "cpu/press.c")
    git.git("checkout", "-q", "main")
    git.merge("Merge pull request #7 from ravi/topic\n\nPrint with a press", "topic")
    git.git("tag", "v1.1.0")
    revert(late, 'Revert "[ROCDL] Add vellum"')
    git.git("checkout", "-q", "-b", "stable", "v1.0.0")
    git.git("cherry-pick", "-x", picked)
    git.git("tag", "v1.0.1")
    git.git("checkout", "-q", "main")
    with Context.open(make_config(folder, repo={"git": str(git.folder)})) as context:
        sync.sync(context, repo := context.config.repos[0], sync.open_source(context.config, repo), since=0)
        yield context


NEWS = {'Reapply "Add nibs"', 'Revert "Add ink"', "[ROCDL] Add vellum", "Add a press", "Address comments"}


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("notes in v1.1.0", NEWS),
        ("release notes", NEWS),
        ("notes v1.0.0..v1.1.0", NEWS | {"Fix the totals"}),
        ("notes rocdl in v1.1.0", {"[ROCDL] Add vellum"}),
        ("notes in v1.0.1", {"Fix the totals"}),
        ("notes since v1.1.0", {'Revert "[ROCDL] Add vellum"'}),
        ("notes rocdl since v1.0.0", set()),
    ],
)
def test_notes_are_the_difference_between_the_ends(released, text, titles):
    assert set(sections(released, text, now=None)) == titles


def test_a_reland_and_a_review_each_read_as_one_change(released):
    said = document(released, "notes in v1.1.0", as_markdown=False, now=None)
    assert "• Add nibs (" in said and "• Print with a press (#7) · Ravi Rao, Ada Quill" in said
    assert "Reapply" not in said and "Address" not in said and "First commit from Ravi Rao" in said


def test_the_pick_of_a_merge_goes_by_its_pull_requests_title(context):
    store(context, record("Merge pull request #9 from ada/topic\n\nfix: count pages", "cpu/a.c", when=NOW - DAY))
    assert "## Fixes\n\n- fix: count pages (" in document(context, "notes last 7d")


def test_markdown_can_be_asked_for_in_words(released):
    text = "notes in v1.1.0 as markdown"
    assert document(released, text, as_markdown=False, now=None) == document(released, "notes in v1.1.0", now=None)
    *_, body, buttons = reply_to(released, text, now=None)["blocks"]
    assert body["elements"][0]["type"] == "rich_text_preformatted"
    back = TypedQuestion.load(buttons["elements"][-1]["value"])
    assert (back.text, back.as_markdown) == ("notes in v1.1.0", False)


def test_no_word_of_the_question_is_lost(released):
    assert "“vellum”" in document(released, "notes vellum in v1.1.0", now=None).partition("# Release notes")[0]
    with pytest.raises(QuestionError, match="no count"):
        ask(released, "notes last 5", now=None)


def test_the_branch_of_a_backport_is_no_topic(context):
    store(context, *(record(f"[8.0.x] Add {n}", "ink/a.c", when=NOW - DAY) for n in range(9)))
    assert [title for title, _ in ask(context, "draft release notes last 2d").sections["features"]] == ["ink"]


def test_a_deprecation_is_no_housekeeping(context):
    titles = {"chore: deprecate `Quill.sharpen`": "breaking", "chore: drop the --nib flag": "routine"}
    store(context, *(record(title, "a.c", when=NOW - DAY) for title in titles))
    assert sections(context, "notes last 2d") == titles


def test_notes_as_json_are_whole_unless_a_limit_is_given(tmp_path, capsys):
    (path := tmp_path / "commitcast.toml").write_text(f'[[repos]]\nname = "quill"\nurl = "{URL}"\n')
    with Context.open(load_config(path)) as context:
        store(context, *(record(f"Add {n}", "a.c", when=NOW - DAY) for n in range(30)))
    for limit, expected in ((None, 30), (3, 3)):
        capsys.readouterr()
        query(path, ["notes since 2000-01-01"], limit=limit, as_json=True)
        assert len(json.loads(capsys.readouterr().out)["commits"]) == expected
