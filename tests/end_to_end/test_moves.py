"""Areas and subscriptions that follow their folders, from a source to what channels hear."""

import random
import shutil
from contextlib import ExitStack

import pytest
from sqlalchemy import delete, event

from bot.core.areas import moves
from bot.core.errors import RebuildingError
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import only
from bot.render.blocks import as_text
from bot.services.admin import doctor_rules
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.store.delivery import subscriptions
from bot.store.derived import derivations, upkeep, writer
from bot.store.schema.derived import area_postings
from handlers.preview.fake_slack import reading
from tests.support.bot import make_config
from tests.support.followed import PAIRS, Followed, on_a_pair
from tests.support.history import DAY, NOW, reply_to, store, titles
from tests.support.observing import heard, short
from tests.support.posting import post_all, queue_due
from tests.support.records import record

NAMES = [f"{name}.c" for name in ("loads", "stores", "tiles", "waves")]


def under(folder, names=NAMES):
    return [f"{folder}/{name}" for name in names]


class Moving(Followed):
    def move(self, old, new, title="Move", **options):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", old, new)
        return self.commit(title, **options)

    def titles(self, *prefixes, **keys):
        """What an area with these prefixes has of the commits that are no moves, from the oldest."""
        self.configure(areas=[{"name": "Asked", "prefixes": list(prefixes), **keys}], branches=["*"])
        self.read()
        return [c.title for c in sorted(self.found("Asked").values(), key=lambda c: c.id) if c.title != "Move"]

    def said(self, question):
        return as_text(reply_to(self.context, question, now=None))


@pytest.fixture
def git(tmp_path, workspace):
    with ExitStack() as cleanup:
        yield Moving(tmp_path, workspace, "sqlite:///test.db", "git", cleanup)


@pytest.fixture(params=PAIRS)
def repo(request, tmp_path, workspace):
    yield from on_a_pair(request, tmp_path, workspace, Moving)


async def test_a_channel_and_a_subscription_go_on_hearing_and_are_told_once(repo, workspace):
    repo.commit("Add", *under("old/amd"))
    repo.move("old/amd", "gpu/amd")
    await repo.tell()
    with repo.context.database.write() as connection:
        for path, channel in (("amd/", "#cpu"), ("/gpu/am*", "#general")):
            subscriptions.add(connection, Subscription(channel, (only("path", path),), "live"))
    moved = repo.move("gpu/amd", "Targets/ROCm")
    after, _ = repo.commit("Work", "Targets/ROCm/new.c"), repo.commit("Elsewhere", "Targets/other.c")
    await repo.tell()
    later = repo.commit("More work", "Targets/ROCm/new.c")
    await repo.tell()
    for channel in ("amd", "cpu"):
        assert heard(workspace, channel) == short(moved, after, later)
        (notice,) = repo.notices(channel)
        assert "gpu/amd is now Targets/ROCm" in reading(notice).replace("`", "")
    assert heard(workspace, "general") == short(moved)
    assert not [each for each in repo.notices("general") if "moved" in each.text]


def test_a_merge_whose_paths_have_no_blob_ids_leaves_the_history_whole(repo):
    repo.git("checkout", "-b", "topic")
    repo.commit("Before", "small/only.c")
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "--no-commit", "topic")
    repo.commit("Merge", "cpu/a")
    repo.move("small", "tiny")
    assert repo.titles("tiny") == ["Before"]


def test_a_chain_through_a_parent_is_followed_both_ways(git):
    git.commit("First", *under("a/amd"), *under("a/cpu"))
    git.move("a/amd", "a/rocm")
    git.commit("Second", "a/rocm/loads.c")
    git.move("a", "src/lib")
    git.commit("Third", "src/lib/rocm/loads.c")
    git.commit("Beside it", "src/lib/cpu/loads.c")
    for prefix in ("a/amd", "A/ROCm", "src/lib/rocm", "a/amd/loads.c"):
        assert git.titles(prefix) == ["First", "Second", "Third"]
    assert git.titles("src") == ["First", "Second", "Third", "Beside it"]


@pytest.mark.parametrize("is_copied_first", [False, True])
def test_a_move_in_steps_counts_once_the_folder_is_empty(git, is_copied_first):
    git.commit("Before", *under("amd"))
    if is_copied_first:
        (git.folder / "rocm").mkdir()
        for name in NAMES:
            (git.folder / "rocm" / name).write_bytes((git.folder / "amd" / name).read_bytes())
        git.git("add", "rocm")
        git.commit("Move")
    else:
        for name in NAMES[:3]:
            git.move(f"amd/{name}", f"rocm/{name}")
    git.commit("Between", "rocm/loads.c")
    assert git.titles("amd") == ["Before"]
    git.git("rm", "-r", "amd")
    git.commit("Move")
    git.commit("After", "rocm/loads.c")
    assert git.titles("amd") == git.titles("rocm") == ["Before", "Between", "After"]


async def test_what_landed_between_the_steps_is_posted_once_with_the_last(repo, workspace):
    repo.commit("Add", *under("gpu/amd"))
    first = repo.move("gpu/amd/loads.c", "rocm/loads.c")
    repo.commit("Before the bot", "rocm/loads.c")
    await repo.tell()
    with repo.context.database.write() as connection:
        subscriptions.add(connection, Subscription("#general", (only("path", "gpu/amd/"),), "live"))
    between, both = repo.commit("Between", "rocm/loads.c"), repo.commit("Both", "rocm/loads.c", "gpu/amd/tiles.c")
    repo.commit("Elsewhere", "other/loads.c")
    await repo.tell()
    assert heard(workspace, "amd") == short(both)
    repo.git("mv", *under("gpu/amd", NAMES[1:]), "rocm")
    last = repo.commit("Move the rest")
    await repo.tell()
    for channel in ("amd", "general"):
        assert heard(workspace, channel) == short(both, between, last) and first[:7] not in heard(workspace, channel)
        (notice,) = repo.notices(channel)
        assert "while the move was under way" in reading(notice)


async def test_what_a_branch_missed_is_posted_also_if_the_last_step_waits_for_a_rebuild(repo, workspace, monkeypatch):
    repo.commit("Add", *under("gpu/amd"))
    repo.move("gpu/amd/loads.c", "rocm/loads.c")
    await repo.tell()
    with repo.context.database.write() as connection:
        wish = only("path", "gpu/amd/"), only("branch", "main")
        subscriptions.add(connection, Subscription("#general", wish, "live"))
    between = repo.commit("Between", "rocm/loads.c")
    await repo.tell()
    repo.git("mv", *under("gpu/amd", NAMES[1:]), "rocm")
    last = repo.commit("Move the rest")
    with monkeypatch.context() as patch:
        patch.setattr(moves.MoveFinder, "read", lambda *_: 1 / 0)
        await repo.tell()
        assert heard(workspace, "general") == short(last)
    repo.context.catch_up()
    await repo.tell()
    assert heard(workspace, "general") == short(last, between)


async def test_the_next_digest_has_what_landed_in_the_new_place_before_the_move_was_known(tmp_path, workspace):
    area = {"name": "AMD", "channels": ["#amd"], "prefixes": ["gpu/amd"], "notify": ["daily"]}
    with Context.open(make_config(tmp_path, workspace.environment(), {"areas": [area]})) as context:

        async def day(number, *records):
            store(context, *records, announce=True)
            queue_due(context, NOW + number * DAY)
            await post_all(context)

        await day(0)
        early, late = record("Early", "rocm/loads.c", when=NOW + 2), renames("gpu/amd", "rocm", when=NOW + 1)
        await day(1, early, record("Twofold", "rocm/loads.c", "gpu/amd/loads.c", when=NOW + 3))
        await day(2, late)
    digests = map(reading, workspace.posts("amd", "commitcast_digest"))
    assert [[title for title in ("Early", "Twofold") if title in each] for each in digests] == [["Twofold"], ["Early"]]


async def test_a_move_on_a_branch_that_comes_to_nothing_cuts_no_lineage(git):
    git.configure(branches=["*"])
    git.commit("First", *under("gpu/amd"))
    git.move("gpu/amd", "b")
    git.commit("Second", "b/loads.c")
    await git.tell()
    git.git("checkout", "-b", "draft")
    git.move("b", "rejected")
    await git.tell()
    (notice,) = git.notices("amd")
    assert "has moved on draft" in reading(notice)
    git.git("checkout", "main")
    git.git("branch", "-D", "draft")
    git.move("b", "c")
    git.commit("Third", "c/loads.c")
    assert git.titles("gpu/amd") == git.titles("c") == ["First", "Second", "Third"]


def test_a_subfolder_that_left_first_does_not_hide_the_move_of_the_rest(git):
    git.commit("Before", "lib/rest/html.py", "lib/rest/latex.py", *under("lib/rest/testing"))
    git.move("lib/rest/testing", "testing/rest")
    git.move("lib/rest", "impl/text")
    git.commit("Code", "impl/text/html.py")
    git.commit("Tests", "testing/rest/loads.c")
    assert git.titles("impl/text") == ["Before", "Code"]
    assert git.titles("lib/rest") == ["Before", "Code", "Tests"]


def test_folders_of_one_template_do_not_all_become_the_same_one(git):
    names = ["README.md", "index.js", "package.json", "src/index.ts"]
    git.commit("Before", *under("core", names), *under("dom", names))
    git.git("rm", "-r", "dom")
    git.git("mv", "core", "compiler")
    git.commit("Move", *under("compiler", names[:3]))
    git.commit("After", "compiler/index.js")
    assert (git.titles("core"), git.titles("dom")) == (["Before", "After"], ["Before"])


def test_borrowed_build_files_and_a_replaced_file_are_no_move(git):
    git.commit("Before", "metal/BUILD", "metal/static/icon.png", "public/logo.svg")
    shutil.copytree(git.folder / "metal", git.folder / "cuda")
    git.git("add", "cuda")
    git.commit("Start another")
    git.git("rm", "-r", "metal")
    (git.folder / "assets").mkdir()
    git.git("mv", "public/logo.svg", "assets")
    git.commit("Move", "public/icon.svg")
    git.commit("Elsewhere", "cuda/BUILD", "cuda/static/icon.png", "assets/logo.svg")
    assert git.titles("metal", "public") == ["Before"]


def test_a_reused_path_is_another_folder(git):
    git.commit("Earlier tenant", *under("b", ["x.py", "y.py"]))
    git.move("b", "attic")
    git.commit("Ours", *under("a"))
    git.move("a", "b")
    git.commit("Ours in b", "b/loads.c")
    git.commit("Stranger in a", "a/other.c")
    git.move("b", "c")
    git.commit("Stranger in b", "b/another.c")
    git.commit("Ours in c", "c/loads.c")
    assert git.titles("c") == ["Ours", "Ours in b", "Ours in c"]
    assert git.titles("a") == ["Ours", "Ours in b", "Stranger in a", "Ours in c"]


def test_a_move_takes_no_subfolder_that_was_there_only_before_or_after(git):
    git.commit("Dead", *under("a/ssr", ["x.js"]), *under("a/css"))
    git.git("rm", "-r", "a/ssr")
    git.commit("Move")
    git.move("a", "b")
    git.commit("Newcomer", "b/ssr/y.js")
    assert (git.titles("a/ssr"), git.titles("b/ssr")) == (["Dead"], ["Newcomer"])
    git.commit("In the reused path", "a/docs/a.md")
    git.commit("In the moved one", "b/docs/a.md")
    assert (git.titles("a/docs"), git.titles("b/docs")) == (["In the reused path"], ["In the moved one"])


def test_a_move_within_a_folder_does_not_end_its_lineage(git):
    git.commit("Before", *under("a/x"))
    for old, new in (("a", "b"), ("b/x", "b/y"), ("b", "c")):
        git.move(old, new)
    git.commit("After", "c/y/loads.c")
    assert git.titles("a") == git.titles("c") == git.titles("a/x") == git.titles("c/y") == ["Before", "After"]


def test_a_move_that_is_reverted_and_made_again_loses_nothing(git):
    git.commit("0", *under("a"))
    for number, (old, new) in enumerate(["ab", "ba", "ab", "bc"], 1):
        git.move(old, new)
        git.commit(str(number), f"{new}/loads.c")
    assert git.titles("a") == git.titles("b") == git.titles("c") == list("01234")


def test_what_is_no_move(git):
    git.commit("Add", *under("stays"), "joins/one.h", "joins/two.h", *under("common", list("wxyz")), "gone/BUILD")
    for name in NAMES[:3]:
        git.move(f"stays/{name}", f"left/{name}")
    git.git("mv", "joins/one.h", "joins/two.h", "common")
    git.git("rm", "gone/BUILD")
    git.commit("Move", "unrelated/BUILD")
    git.commit("Elsewhere", "left/loads.c", "common/one.h", "unrelated/BUILD")
    assert git.titles("stays", "joins", "gone") == ["Add"]


def test_a_folder_whose_subfolder_joins_others_does_not_take_them_in(git):
    git.commit("Add", *under("gpu/amd"))
    git.commit("Neighbour", "targets/cpu/a.c")
    git.move("gpu/amd", "targets/amd")
    git.commit("After", "targets/amd/loads.c")
    assert git.titles("gpu") == ["Add", "After"]
    assert git.titles("targets") == ["Neighbour", "After"]


def test_a_folder_that_is_split_follows_its_parts(git):
    git.commit("Add", *under("gpu/amd"), *under("gpu/nv"), *under("gpu/intel"), *under("lib", list("uvwxyz")))
    for name, place in (("amd", "rocm"), ("nv", "lib/cuda"), ("intel", "xe")):
        git.move(f"gpu/{name}", place)
        git.commit(name, f"{place}/loads.c")
        assert git.titles("gpu") == (["Add", "amd", "nv", "intel"] if name == "intel" else ["Add"])
    git.commit("Beside it", "lib/u")
    assert "Beside it" not in git.titles("gpu")


async def test_a_part_is_not_called_the_whole(git):
    git.commit("Add", *under("gpu/amd/a"), *under("gpu/amd/b"), *under("gpu/amd/c"))
    await git.tell()
    for name in "abc":
        git.move(f"gpu/amd/{name}", f"new-{name}/{name}/code")
    await git.tell()
    (notice,) = git.notices("amd")
    assert "gpu/amd/b is now new-b/b/code" in reading(notice).replace("`", "")
    assert "/new-b took in gpu/amd/b." in git.said("/new-b")


def test_branches_that_lack_the_move_neither_hide_it_nor_reuse_the_path(git):
    git.commit("Add", *under("amd"))
    git.git("checkout", "-b", "release")
    git.commit("Only in the release", "amd/backport.c")
    git.read()
    git.titles("amd")
    git.git("checkout", "-b", "topic", "main")
    git.move("amd", "rocm")
    git.git("checkout", "main")
    git.commit("Meanwhile", "cpu/a")
    git.merge("Move", "topic")
    git.commit("After", "rocm/loads.c")
    git.titles("amd")
    git.git("checkout", "release")
    git.commit("Late backport", "amd/late.c")
    git.git("checkout", "main")
    assert git.titles("amd") == git.titles("rocm") == ["Add", "Only in the release", "After", "Late backport"]


def test_exclude_applies_in_the_new_place_and_globs_stay(git):
    git.commit("Add", *under("amd"))
    git.move("amd", "rocm")
    git.commit("Prose", "rocm/a.md")
    git.commit("Code", "rocm/a.md", "rocm/loads.c")
    assert git.titles("amd", exclude=["*.md"]) == ["Add", "Code"]
    assert git.titles(globs=["/amd/"]) == ["Add"]


def test_the_lineage_is_shown(git):
    git.commit("Add", *under("Old/Inner"))
    git.move("Old", "Middle")
    git.move("Middle", "New")
    sha = git.commit("Work", "New/Inner/loads.c")
    git.titles("middle/inner", "middle/never")
    assert "Middle/Inner was in Old/Inner, and moved to New/Inner" in git.said("areas")
    assert "never" not in git.said("areas")
    assert "Middle/Inner moved to New/Inner" in git.said(sha)
    assert "New/Inner was in Middle/Inner, Old/Inner" in git.said("New/Inner")
    assert len(git.found("New/Inner")) == 2


def test_status_names_a_rule_that_has_stopped_matching(git):
    git.commit("Add", *under("moves"), *under("Goes", ["a.py"]))
    git.move("moves", "moved")
    git.git("rm", "-r", "Goes")
    git.commit("Remove")
    git.titles("moves", "Goes", "future", globs=["/moves/"])
    said = git.said("status")
    assert "area Asked: Goes matches no file any more" in said and "/moves/ matches no file any more" in said
    assert said.count("matches no file") == 2


def test_a_release_branch_does_not_hide_that_a_rule_has_stopped_matching(git):
    git.commit("Add", *under("goes"))
    git.git("checkout", "-b", "release")
    git.commit("Backport", "backports/a.c")
    git.git("checkout", "main")
    git.git("rm", "-r", "goes")
    git.commit("Remove")
    git.titles("goes", "backports")
    said = git.said("status")
    assert "goes matches no file on main any more" in said and "backports" not in said
    git.titles("goes", branches=["release"])
    assert "matches no file" not in git.said("status")


def test_doctor_points_to_a_busy_folder_that_has_an_areas_name_and_is_not_in_it(context):
    def notes():
        with context.reading() as history:
            return [str(each) for each in doctor_rules.by_history(Scope(context, history)) if "its name" in str(each)]

    store(context, record("Ours", "cpu/a.c", "tests/cpu/a.c"), *(record("Rewrite", "next/CPU/a.c") for _ in range(2)))
    assert notes() == []
    store(context, record("Rewrite", "next/CPU/b.c"))
    (note,) = notes()
    assert "next/CPU has its name" in note


def renames(old, new, names=NAMES, **options):
    diff = [{"type": "rename", "old_path": f"{old}/{name}", "new_path": f"{new}/{name}"} for name in names]
    return record("Move", **options) | {"tree_diff": diff}


async def test_a_move_is_followed_only_while_a_branch_has_it(git):
    def places():
        git.read()
        with git.context.reading() as history:
            return [(move.new, move.commit) for move in history.atlas("quill").lineage.moves]

    base = git.commit("Add", *under("gpu/amd"))
    first = git.move("gpu/amd", "attic")
    assert places() == [("attic", 3)]
    git.git("reset", "--hard", base)
    parked = git.commit("Park the old website", "attic/site.html")
    assert places() == [] and parked not in git.found("ROCDL")
    git.git("reset", "--hard", first)
    assert places() == [("attic", 3)]
    git.git("reset", "--hard", base)
    git.move("gpu/amd", "attic", "Move again")
    after = git.commit("Work", "attic/loads.c")
    assert places() == [("attic", 5)] and after in git.found("ROCDL")


def test_records_need_no_blob_ids_and_no_start(context):
    store(context, record("Before", "gpu/amd/loads.c"), renames("gpu/amd", "rocm"), renames("cpu", "util", NAMES[:2]))
    store(context, record("After", "rocm/loads.c"), record("Other", "util/loads.c"))
    assert sorted(titles(context, "ROCDL", now=None)) == ["After", "Before", "Move"]
    assert titles(context, "CPU", now=None) == ["Move"]
    store(context, record("It was there all along", "gpu/amd/unseen.c"))
    assert "After" not in titles(context, "ROCDL", now=None)


def test_moves_are_found_again_for_a_new_version_and_a_read_never_writes(context, monkeypatch):
    store(context, renames("gpu/amd", "rocm", when=NOW - DAY), record("After", "rocm/loads.c", when=NOW - 1))
    monkeypatch.setattr(moves, "VERSION", moves.VERSION + 1)
    with Context(context.config, context.database) as newer:
        statements = []
        with newer.reading() as history:
            event.listen(history.connection, "before_cursor_execute", lambda *call: statements.append(call[2]))
            scope = Scope(newer, history)
            assert len(scope.select((only("area", "ROCDL"),), scope.commits)) == 2
        assert statements and all(text.startswith("SELECT") for text in statements)
    monkeypatch.setattr(derivations, "SMALL_LAG", 1)
    monkeypatch.setattr(writer, "SEAL_AT", 1)
    with Context(context.config, context.database) as newer:
        assert upkeep.words_step(newer.database, newer.cache)
        with pytest.raises(RebuildingError, match="folder moves"):
            titles(newer, "ROCDL")
        newer.catch_up()
        assert titles(newer, "ROCDL") == ["After", "Move"]


def test_the_index_and_single_commits_agree_on_any_rules(tmp_path, monkeypatch):
    """Changed rules are applied from the index, and a card works a commit's areas out from its paths."""
    monkeypatch.setattr(writer, "SEAL_AT", 7)
    rng, folders, made = random.Random(1), ["gpu/amd", "gpu/NV", "cpu", "docs/[id]"], []
    for number in range(80):
        place = rng.randrange(len(folders))
        if number % 9 == 8:
            old, folders[place] = folders[place], f"{rng.choice(('src', 'lib'))}/m{number}"
            made.append(renames(old, folders[place], [*NAMES, "a.md"], when=NOW - 999 + number))
        else:
            paths = under(folders[place], rng.sample([*NAMES, "a.md"], rng.randint(1, 3)))
            made.append(record(rng.choice(("[ROCm] ", "spir-v: ", "")) + "Work", *paths, when=NOW - 999 + number))
    areas = [
        {"name": "A", "prefixes": ["gpu"], "exclude": ["*.md"], "tags": ["rocm"]},
        {"name": "B", "prefixes": ["docs/[id]", "cpu/loads.c"], "tags": ["spir-v"]},
        {"name": "C", "globs": ["/gpu/*/", "*til*", "!lib/**/tiles.c", "*.[m]d"]},
    ]
    with Context.open(make_config(tmp_path, repo={"areas": areas})) as context:
        for start in range(0, len(made), 5):
            store(context, *made[start : start + 5])
        with context.database.write() as connection:
            connection.execute(delete(area_postings))
        with context.reading() as history:
            scope = Scope(context, history)
            commits, atlas = history.files("quill").commits(list(scope.commits)), scope.areas("quill")
            assert len({move.left for move in atlas.lineage.moves}) == 8
            for rule in atlas.rules:
                assert set(scope.in_area(rule, scope.commits)) == {c.id for c in commits if rule in atlas.of(c)}
