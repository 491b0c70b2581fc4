"""What became of a change, in real git repositories."""

import time

import pytest

from bot.core.errors import QuestionError
from bot.render.blocks import as_text
from bot.services.context import Context
from bot.services.intake import sync
from bot.services.verbs import table
from tests.support.bot import AREAS, make_config
from tests.support.history import DAY, asked, reply_to
from tests.support.repository import Repository


class Project(Repository):
    """Each commit is a minute after the one before."""

    def __init__(self, folder):
        super().__init__(folder / "git")
        self.root, self.now, self.settings = folder, int(time.time()) - 5 * DAY, {"git": "git"}
        self.add("Start", "README")

    def add(self, title, *paths, **more):
        self.now += 60
        return self.commit(title, *paths, when=self.now, **more)

    def redo(self, verb, sha, title, *paths, **more):
        self.git(verb, "--no-commit", *sha.split())
        return self.add(title, *paths, **more)

    def switch(self, *arguments):
        self.git("switch", "--quiet", *arguments)

    def merged(self, title, *titles):
        self.switch("-C", "topic")
        work = [self.add(each, f"cpu/{each.split()[-1]}.c") for each in titles]
        self.switch("main")
        return self.merge(title, "topic", when=self.now), work

    def _opened(self):
        context = Context.open(make_config(self.root, repo=self.settings))
        repo = context.repos["quill"]
        sync.sync(context, repo, sync.open_source(context.config, repo), since=float("inf"))
        return context

    def data(self, text):
        with self._opened() as context, asked(context, text, now=None) as (question, query):
            return table.data(question, query, 1000)["commits"]

    def shas(self, text):
        return {commit["sha"] for commit in self.data(text)}

    def card(self, text):
        (commit,) = self.data(text)
        return commit

    def links(self, sha):
        return {(link["kind"], link["to"]) for link in self.card(sha)["links"] if link["from"] == sha}

    def says(self, text):
        with self._opened() as context:
            return as_text(reply_to(context, text, now=None))


@pytest.fixture
def git(tmp_path):
    return Project(tmp_path)


def test_blobs_tell_in_from_out_whatever_the_titles(git):
    steps = [git.add("Keep sums in a cache", "cpu/a.c")]
    for title in ("Mend the broken build", "Once more", "It still fails"):
        steps.append(git.redo("revert", steps[-1], title))
        assert git.card(steps[0])["standing"] is (len(steps) == 3)
    assert git.links(steps[2]) == {("reverts", steps[1]), ("relands", steps[0])}
    assert (git.shas("relands"), git.shas("still reverted")) == ({steps[2]}, {steps[0], steps[2]})
    row = next(line for line in git.says("sums").splitlines() if "cache" in line)
    assert row.endswith(f"relanded in {steps[2][:7]}, reverted by {steps[3][:7]}")


def test_an_undo_with_no_sign_of_trouble_is_no_alarm(git):
    off = git.add("Skip the slow suite for now", "cpu/suite.txt")
    on = git.redo("revert", off, "Run the whole suite again")
    assert f"Undone by {on[:7]}" in git.says(off)
    assert "undone by" in git.says("digest") and "Reverted" not in git.says("digest")


def test_the_inverse_of_something_old_is_a_revert_only_if_it_says_so(git):
    git.now -= 40 * DAY
    first, second = git.add("Add a flag", "cpu/a.c"), git.add("Add a switch", "cpu/b.c")
    git.now += 40 * DAY
    assert git.links(git.redo("revert", first, "Drop the flag")) == set()
    assert git.links(git.redo("revert", second, "Revert an old experiment")) == {("reverts", second)}


def test_one_commit_reverts_several_that_it_does_not_name(git):
    undone = [git.add("Step one", "cpu/a.c"), git.add("Step two", "cpu/a.c", "cpu/b.c")]
    git.add("Other work", "cpu/c.c")
    revert = git.redo("revert", " ".join(reversed(undone)), "Revert the recent steps")
    assert git.links(revert) == {("reverts", sha) for sha in undone}


def test_a_partial_revert_leaves_a_change_standing(git):
    change = git.add("Rework the loops (#10)", "cpu/a.c", "cpu/b.c", "cpu/c.c")
    git.git("rm", "--quiet", "cpu/a.c")
    git.add("Revert part of #10 (#11)")
    assert git.card(change)["standing"] and "Partly reverted by #11" in git.says(change)


def test_a_mended_reland_needs_no_word_for_it(git):
    git.add("Add the files", "cpu/a.c", "cpu/b.c")
    change = git.add("Fuse the loads of a tile (#10)", "cpu/a.c", "cpu/b.c")
    git.redo("revert", change, 'Revert "Fuse the loads of a tile (#10)" (#11)', body="It hangs on big tiles.")
    other = git.add("Rename a helper (#12)", "cpu/a.c", "cpu/b.c")
    assert not git.card(change)["standing"] and git.links(other) == set()
    again = git.add("Fuse the loads of a tile (#13)", "cpu/a.c", "cpu/b.c")
    assert git.links(again) == {("relands", change)}
    assert (
        "Reverted by #11" in (card := git.says("#10"))
        and "It hangs on big tiles." in card
        and "Relanded in #13" in card
    )


@pytest.mark.parametrize(
    ("merge", "body", "revert"),
    [
        ("Merge pull request #21 from ada/topic", "Sums", "Reverts example/quill#21"),
        ("Merge branch 'topic' into 'main'", "See merge request example/quill!21", "This reverts merge request !21"),
        ("Merged in topic (pull request #21)", "Sums", 'Revert "Sums (pull request #21)"'),
        ("Merged PR 21: Sums", "", "Reverts !21"),
    ],
)
def test_each_hosts_merge_and_its_revert(git, merge, body, revert):
    _, work = git.merged(f"{merge}\n\n{body}", "Work on sums", "Work on carries")
    assert {commit["sha"]: commit["pr"] for commit in git.data("cpu")} == dict.fromkeys(work, 21)
    assert sum("21" in line for line in git.says("cpu").splitlines() if line.startswith("•")) == 1
    undo = git.add(
        revert if revert.startswith('Revert "') else "Take it out", "cpu/sums.c", "cpu/carries.c", body=revert
    )
    assert [(git.card(sha)["reverted_by"], git.card(sha)["standing"]) for sha in work] == [(undo, False)] * 2


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ('Fixes: {sha:.12} ("Fold constants")', "fixes"),
        ("This is a follow-up to #10.", "fixes"),
        ("The leak was introduced in https://github.com/example/quill/pull/10.", "fixes"),
        ("{sha:.8} (Fold constants, 2025-04-03) forgot the carry.", "fixes"),
        ("It uses the helper from #10.", "mentions"),
        ("The leak was fixed in #10.", "mentions"),
        ("We may have to revert #10 one day.", "mentions"),
        ("A follow-up to other/project#10.", None),
        ("A follow-up to https://github.com/other/project/pull/10.", None),
        ("    #10 0x7f3a in fold() fold.c:88", None),
    ],
)
def test_a_citation_is_a_fix_only_where_it_blames(git, sentence, kind):
    cited = git.add("Fold constants (#10)", "cpu/a.c")
    git.add("Touch it again", "cpu/a.c")
    citing = git.add("Carry the one (#12)", "cpu/a.c", body="Some words first.\n\n" + sentence.format(sha=cited))
    assert git.links(citing) == ({(kind, cited)} if kind else set())
    assert kind is None or sentence[-8:] in git.says(cited).replace("#10.", sentence[-8:])


@pytest.mark.parametrize("title", ["Mend the sums of tiles (#10)", "[1.0.x] Bring the sums over (#14)"])
def test_a_release_has_a_change_by_its_copy_but_may_lack_its_fix(git, title):
    git.git("tag", "v1.0.0")
    change = git.add("Mend the sums of tiles (#10)", "cpu/a.c")
    git.add("Carry the one (#11)", "cpu/b.c", body="Follow-up to #10.")
    git.switch("--detach", "v1.0.0")
    copy = git.redo("cherry-pick", change, title)
    git.git("tag", "v1.0.1")
    git.switch("main")
    git.add("More work", "cpu/c.c")
    git.git("tag", "v1.1.0")
    card = git.card("is #10 in 1.0.1")
    assert (card["sha"], card["in_release"], card["release"]) == (change, True, "v1.0.1")
    assert {"kind": "copies", "from": copy, "to": change} in card["links"]
    assert "but without its follow-up #11" in git.says("is #10 in 1.0.1")
    assert git.shas("in v1.0.1") == {copy} and copy not in git.shas("cpu")
    assert {commit["pr"]: commit["in_release"] for commit in git.data("are #10 #11 in v1.0.1")} == {10: True, 11: False}


def test_a_revert_counts_only_on_its_own_line_of_history(git):
    change = git.add("Unroll the loops (#10)", "cpu/a.c")
    git.git("tag", "v1.0.0")
    git.switch("-c", "release/1")
    git.redo("revert", change, 'Revert "Unroll the loops (#10)" (#11)')
    git.git("tag", "v1.0.1")
    git.switch("main")
    git.settings["branches"] = ["main", "release/*"]
    assert git.card(change)["standing"] and not git.shas("still reverted")
    assert [git.card(f"is #10 in {tag}")["in_release"] for tag in ("1.0.0", "1.0.1")] == [True, False]


def test_a_tags_own_commit_that_later_lands_is_listed_once(git):
    git.git("tag", "v1.0.0")
    git.switch("-c", "maint")
    fix = git.add("Mend the sums", "cpu/a.c")
    git.git("tag", "v1.0.1")
    git.switch("main")
    assert git.shas("in v1.0.1") == {fix} and not git.shas("cpu")
    git.merge("Merge maint", "maint", when=git.now + 60)
    assert [commit["sha"] for text in ("in v1.0.1", "cpu", fix) for commit in git.data(text)] == [fix] * 3


def test_series_nightlies_and_floating_tags(git):
    made = {}
    for tag, path in [
        ("v1.0.0", "a"),
        ("cli@1.0.0", "cli/a"),
        ("v1.1.0", "b"),
        ("nightly-7", "cli/b"),
        ("cli@1.1.0", "cpu/a"),
    ]:
        made[tag] = git.add("Work", path)
        git.git("tag", tag)
    git.git("tag", "v1")
    assert git.shas("in cli@1.1.0") == {made["v1.1.0"], made["nightly-7"], made["cli@1.1.0"]}
    assert git.shas("in 1.1") == {made["cli@1.0.0"], made["v1.1.0"]}
    assert [git.card(sha)["release"] for sha in made.values()] == ["v1.0.0", "cli@1.0.0", "v1.1.0", "cli@1.1.0", None]
    assert "First tagged in nightly-7" in git.says(made["nightly-7"])
    git.settings["areas"] = [AREAS[1] | {"releases": "cli@"}]
    assert git.card(made["cli@1.1.0"])["release"] == "cli@1.1.0" and not git.shas("cpu since last release")


def test_a_release_candidate_is_not_its_release(git):
    made = {}
    for tag in ("v0.9.0-beta.1", "v0.9.0", "v1.0.0-beta.1", "v1.0.0-beta.2", "v1.0.0"):
        made[tag] = git.add("Work", "cpu/a.c")
        git.git("tag", tag)
    assert [git.shas(f"in 1.0.0-beta.{n}") for n in (1, 2)] == [{made["v1.0.0-beta.1"]}, {made["v1.0.0-beta.2"]}]


def test_an_issue_lists_the_commits_that_cite_it(git):
    citing = {
        git.add("Round (#31)", "a", body="Part of #30."),
        git.add("Carry", "a", body="Closes https://github.com/example/quill/issues/30"),
    }
    git.add("Wait 30 seconds", "a", body="See other/project#30.")
    assert git.shas("#30") == citing and "commits that cite #30" in git.says("#30")


def test_people_follow_the_mailmap_and_their_usual_name(git):
    (git.folder / ".mailmap").write_bytes(b"\xef\xbb\xbf# Made up\r\nRavi Rao <ravi@example.org> <RR@old.example>\r\n")
    git.git("add", ".mailmap")
    authors = ["rr <rr@old.example>", "Ravi Rao <ravi@example.org>", "zoe <z@example.org>", "zoe <z@example.org>"]
    for author in [*authors, "Zoe Muller <z@example.org>"]:
        git.add("Work", "cpu/a.c", author=author)
    assert [commit["author"] for commit in git.data("cpu")] == ["zoe"] * 3 + ["Ravi Rao"] * 2


def test_bumps_by_evidence_and_by_configuration(git):
    pins = {git.add(f"Take engine\n{number:03}abc{number}de", "engine.pin") for number in range(6)}
    lock, feature = git.add("Refresh", "web/yarn.lock"), git.add("feat: integrate devtools", "cpu/a.c")
    named = git.add("Sync the glossary", "docs/a.md", author="Glossa <g@example.org>")
    assert (git.shas("bumps"), git.shas("bots"), git.shas("type:feat")) == (pins | {lock}, set(), {feature})
    git.settings |= {"bumps": ["^sync the"], "bots": ["G@example.org"]}
    assert (git.shas("bumps"), git.shas("bots")) == (pins | {lock, named}, {named})


def test_a_bump_of_a_submodule_links_to_the_comparison(git):
    (git.folder / ".gitmodules").write_text('[submodule "z"]\n\tpath = lib/z\n\turl = ../zlib.git\n')
    git.git("add", ".gitmodules")
    for digit in "12":
        git.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},lib/z")
        moved = git.add("Newer")
    with git._opened() as context:
        assert f"https://github.com/example/zlib/compare/{'1' * 16}...{'2' * 16}" in str(
            reply_to(context, moved, now=None)
        )
    assert git.shas("bumps") == {moved}


def test_a_review_shares_the_fate_of_the_commits_that_its_merge_brought(git):
    _, work = git.merged("Merge pull request #21 from ada/topic\n\nSums", "Work on sums", "Work on carries")
    first = git.redo("revert", work[0], 'Revert "Work on sums"')
    git.git("tag", "v1.0.0")
    assert git.card("is #21 in 1.0")["in_release"] and f"Partly reverted by {first[:7]}" in git.says("#21")
    second = git.redo("revert", work[1], 'Revert "Work on carries"')
    git.git("tag", "v1.1.0")
    assert not git.card("#21")["standing"]
    assert f"No, it is not in v1.1.0: it was reverted by {second[:7]}" in git.says("is #21 in 1.1")
    git.redo("revert", f"{second} {first}", "Revert the two reverts")
    assert git.card("#21")["standing"] and "Merged in #21: Sums" in git.says(work[0])


def test_a_review_is_released_by_the_picks_of_its_commits(git):
    git.git("tag", "v1.0.0")
    _, work = git.merged("Merge pull request #21 from ada/topic", "Work on sums", "Work on carries")
    git.switch("--detach", "v1.0.0")
    for sha in work:
        git.redo("cherry-pick", sha, "Bring it over")
    git.git("tag", "v1.0.1")
    git.switch("main")
    assert git.card("#21")["release"] == "v1.0.1"


def test_what_a_branch_took_back_before_its_merge_is_no_revert_of_the_review(git):
    git.switch("-c", "topic")
    git.redo("revert", git.add("Try a table", "cpu/a.c"), 'Revert "Try a table"')
    git.add("Use a loop", "cpu/b.c")
    git.switch("main")
    git.merge("Merge pull request #21 from ada/topic", "topic", when=git.now)
    assert "Not reverted" in git.says("#21")


def test_a_fix_that_was_reverted_fixes_nothing(git):
    git.add("Fold constants (#10)", "cpu/a.c")
    fix = git.add("Carry the one (#11)", "cpu/b.c", body="Follow-up to #10.")
    git.redo("revert", fix, 'Revert "Carry the one (#11)" (#12)')
    assert "#11" not in git.says("constants") and "which has since been reverted" in git.says("#10")


def test_a_reverts_card_tells_of_what_it_took_out(git):
    step = git.add("Fold constants (#10)", "cpu/a.c")
    for title in ("Revert folding (#11)", "Reland folding (#12)", "Revert folding again (#13)"):
        step = git.redo("revert", step, title)
    assert "What it took out was relanded in #12" in git.says("#11")
    assert "reverts #10 · relanded in #12, reverted again by #13" in git.says("cpu")


def test_a_revert_with_no_proof_is_known_by_what_it_says_of_itself(git):
    reverts = [
        ("Merged PR 99: Take it out", "Reverted commit `{sha:.8}`."),
        ("Take it out", "The build is red, so this reverts #{number}."),
        ("Take it out", "Reverting #{number} since it hangs."),
        ("Undo #{number}", ""),
        ('QUILL-12 Revert "{title}"', ""),
        ("Revert `{title}`", ""),
        ("Revert two", "This reverts the following commits:\n\n- 0123abcde Other work\n- {sha:.9} {title}"),
    ]
    others = [
        ("Mend the hang", "It is better that we do not\nrevert #{number}."),
        ("Mend the hang", "Revert #{number} once the driver is mended."),
        ("Mend the hang", "Reverting #{number} would also help."),
        ("Undo history is lost, as in #{number}", ""),
        ("Roll back the transaction on errors, fixes #9", ""),
    ]
    made = []
    for number, (title, body) in enumerate(reverts + others, 100):
        words = {"number": number, "title": f"Widen lane {number}"}
        words["sha"] = git.add(f"{words['title']} (#{number})", f"cpu/{number}.c")
        made.append((words["sha"], git.add(title.format(**words), f"cpu/{number}.c", body=body.format(**words))))
    assert (git.shas("still reverted"), git.shas("reverts")) == tuple(map(set, zip(*made[: len(reverts)], strict=True)))


def test_a_number_from_years_ago_needs_more_than_a_file_in_common(git):
    git.now -= 1000 * DAY
    old = git.add("Add the loader (#322)", "cpu/a.c", "cpu/b.c")
    git.now += 1000 * DAY
    git.add("refactor: revert #322", "cpu/a.c", "cpu/x.c", "cpu/y.c")
    assert git.card(old)["standing"] and "reverted by" not in git.says("#322").lower()


def test_a_branch_is_asked_about_as_a_release_is(git):
    picked = git.add("Mend the sums (#10)", "cpu/a.c")
    git.redo("revert", git.add("Unroll the loops (#11)", "cpu/b.c"), "Revert the unrolling (#12)")
    git.switch("-c", "release/1", f"{picked}~")
    git.redo("cherry-pick", picked, "[1.x] Mend the sums (#13)")
    git.switch("main")
    git.settings["branches"] = ["main", "release/*"]
    assert "Yes, it is in release/1, as its copy #13" in git.says("is #10 in release/1")
    for branch in ("release/1", "main"):
        assert {c["pr"]: c["in_release"] for c in git.data(f"are #10 #11 in {branch}")} == {10: True, 11: False}


def test_a_tag_means_what_it_holds_at_the_time(git):
    change = git.add("Unroll the loops (#10)", "cpu/a.c")
    git.git("tag", "v1.0.0")
    before = git.now
    revert = git.redo("revert", change, "Revert the unrolling (#11)")
    git.git("tag", "v1.1.0")
    git.git("tag", "v1")
    git.redo("revert", revert, "Reland the unrolling (#12)")
    assert not git.card("is #10 in v1")["in_release"]
    assert "Relanded in this commit" in git.says("#12")
    assert "first released in v1.1.0" in git.says("which release has #10 and #11")
    with git._opened() as context, pytest.raises(QuestionError, match="had not been tagged"):
        reply_to(context, "is #10 in v1.1.0", now=before)
