"""Questions about code, and posts that say what a commit did. All code here is made up."""

import random
import time
from contextlib import ExitStack

import pytest

from bot.core.code import counting
from bot.core.errors import QuestionError
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import only
from bot.core.query.timespans import WEEK
from bot.render.blocks import as_text
from bot.services.intake import code, sync
from bot.sources import git_diffs
from bot.store.delivery import subscriptions
from bot.store.derived import derivations
from handlers.preview.fake_slack import reading
from tests.support.bot import running_bot, until
from tests.support.followed import Followed, on_a_pair
from tests.support.git_server import GitServer
from tests.support.history import asked, reply_to, store
from tests.support.observing import heard, short
from tests.support.posting import post_all, queue_due
from tests.support.records import record

FLAG = 'static Option width("{}");\n'
SUM = "int add_rows(int rows) {{\n  int total = rows;\n  total += {};\n  return total;\n}}\n"
SHOW = "\nint show_rows(int rows) {{\n  return rows * {};\n}}\n"


@pytest.fixture(params=["git, sqlite", "git, postgresql"])
def each_store(request, tmp_path, workspace):
    yield from on_a_pair(request, tmp_path, workspace)


@pytest.fixture
def repo(tmp_path, workspace):
    with ExitStack() as cleanup:
        yield Followed(tmp_path, workspace, "sqlite:///test.db", "git", cleanup)


def read_all(repo):
    repo.read()
    repo.read_code()


def said(repo, question):
    return as_text(reply_to(repo.context, question, now=None))


def understood(repo, text):
    with asked(repo.context, text, now=None) as (question, query):
        return question.understood(query)


def follow(repo, channel, *clauses):
    with repo.context.database.write() as connection:
        subscriptions.add(connection, Subscription(channel, clauses, "live"))


def lose(repo, revision):
    blob = repo.git("rev-parse", revision)
    (repo.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()


def test_a_names_life(each_store):
    repo = each_store
    added = repo.write("Work", {"cpu/flags.cc": FLAG.format("row-tile-width")})
    documented = repo.write("Explain", {"docs/flags.md": "Pass `--row-tile-width`.\n"})
    repo.write("Move", {"cpu/flags.cc": None, "cpu/cli/flags.cc": FLAG.format("row-tile-width")})
    renamed = repo.write("Tidy", {"cpu/cli/flags.cc": FLAG.format("row-tile-size"), "NEWS": "--row-tile-width went"})
    repo.git("tag", "v1.0.0")
    read_all(repo)
    assert repo.found("code:--row-tile-width").keys() == {added, documented, renamed}
    assert repo.found("added:ROW-TILE-WIDTH").keys() == {added}
    assert repo.found("removed:--row-* CPU no bots").keys() == repo.found("removed:*WIDTH").keys() == {renamed}
    assert not repo.found("removed:row-tile") and not repo.found("removed:row-tile-width not cpu/")
    for question in ("removed:row-tile-width", "added:row-tile-size"):
        assert "first released in v1.0.0 · row-tile-width → row-tile-size" in said(repo, question)
    assert "row-tile-size is still in the code" in said(repo, "removed:row-tile-size")
    assert "No changed line has had row_tile" in said(repo, "added:row_tile")


def test_a_manual_helps_to_tell_a_rename(repo):
    for flag in ("row-chip", "row-target"):
        repo.write("Work", {"cpu/flags.cc": FLAG.format(flag), "docs/flags.md": f"Pass `--{flag}` to choose.\n"})
    read_all(repo)
    assert "row-chip → row-target" in said(repo, "removed:row-chip")


def test_a_name_that_came_back_is_not_said_to_be_gone(repo):
    for name in ("row_count", "row_width", "row_count"):
        repo.write("Work", {"cpu/a.c": name})
    read_all(repo)
    assert "row_count has since come back" in said(repo, "when was row_count removed")
    assert "come back" not in said(repo, "removed:row_width") + said(repo, "what happened to row_count")


def test_a_name_in_its_own_case_stands_alone(repo):
    upper, lower = repo.write("A", {"cpu/a.c": "Target\n"}), repo.write("B", {"cpu/b.c": "target\n"})
    read_all(repo)
    assert [repo.found(f"added:{name}").keys() for name in ("Target", "Tar*")] == [{upper}] * 2
    assert [repo.found(f"added:{name}").keys() for name in ("TARGET", "tar*")] == [{upper, lower}] * 2
    assert "I left out “Machine::”" in said(repo, "code:Machine::Target")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("when was add_rows added?", "added:add_rows"),
        ("who removed Table::add_rows()", "removed:add_rows"),
        ("when did the --row-width flag disappear", "removed:row-width"),
        ("what happened to `add_rows`", "added:add_rows or removed:add_rows"),
        ("who renamed never_seen in cpu", "added:never_seen or removed:never_seen CPU"),
        ("who last changed the function add_rows", "function:add_rows last 1"),
        ("who changed sum.c:3", "line:sum.c:3"),
        ("blame cpu/sum.c#L3", "line:cpu/sum.c:3"),
        ("who wrote line 3 of sum.c", "line:sum.c:3"),
        ("who introduced sum.c:3", "line:sum.c:3"),
        ("who changed lines 3-4 of sum.c", "line:sum.c:3"),
        ("who changed sum.c:3 and top.c:1", "line:sum.c:3 or line:top.c:1"),
        ("who changed Makefile:1", "line:Makefile:1"),
        ("who changed /Makefile:1", "line:/Makefile:1"),
        ("who wrote line 1 of Makefile", "line:Makefile:1"),
        ("which release added --row-width", "added:row-width"),
        ("in what version was add_rows removed", "removed:add_rows"),
        ("when were add_rows and show_rows removed", "removed:add_rows or removed:show_rows"),
        ("when was gizmo removed", "removed:gizmo"),
        ("who renamed gizmo", "added:gizmo or removed:gizmo"),
        ("what happened to gizmo", '"gizmo"'),
        ("show_rows", "code:show_rows"),
        ("--row-*", "code:row-*"),
        ("subscribe removed:--row-*", "subscribe removed:row-*"),
        ("what will break if I upgrade from 1.0.0 to 1.1.0", "breaking 1.0.0..1.1.0"),
        ("is add_rows still there?", "added:add_rows or removed:add_rows"),
        ("when was the function main added", "function:main oldest 1"),
        ("add_rows", '"add_rows"'),
        ("remove add_rows", '"remove" "add_rows"'),
        ("when was total added", '"total"'),
    ],
)
def test_asking_in_other_words(repo, text, meaning):
    repo.git("tag", "v1.0.0")
    repo.write("Remove a total from add_rows", {"cpu/sum.c": SUM.format(1) + SHOW.format(2) + FLAG.format("row-width")})
    repo.write("Use gizmo", {"Makefile": "gizmo\n"})
    repo.write("Begin at the top", {"cpu/top.c": "int main() {\n}\n", "Makefile": "all\n"})
    repo.git("tag", "v1.1.0")
    read_all(repo)
    assert understood(repo, text) == meaning == understood(repo, meaning)


def test_functions_and_lines(repo):
    first = repo.write("Start", {"cpu/sum.c": SUM.format(1), "gpu/sum.c": "one\n"})
    inside = repo.write("Raise", {"cpu/sum.c": SUM.format(2)})
    repo.git("tag", "v1.0.0")
    after = repo.write("Show", {"cpu/sum.c": "#include <rows.h>\n" + SUM.format(2) + SHOW.format(1)})
    call = repo.write("Call", {"cpu/main.c": "int main() {\n  return add_rows(1);\n}\n"})
    read_all(repo)
    assert repo.found("function:add_rows").keys() == {first, inside}
    assert repo.found("code:add_rows").keys() == {first, inside, call}
    assert [list(repo.found(f"who last changed sum.c:{line}")) for line in (2, 4, 8)] == [[first], [inside], [after]]
    assert list(repo.found("who last changed sum.c:3 in v1.0.0")) == [inside]
    assert "No file named sum.c has a line 90" in said(repo, "who last changed sum.c:90")
    assert "I left out “:4”" in said(repo, "cpu/sum.c:4 last 7d")
    with pytest.raises(QuestionError, match=r"cpu/sum\.c or gpu/sum\.c"):
        repo.found("who last changed sum.c:1")
    assert "cpu/sum.c +1 −1 · add_rows" in said(repo, inside)


def test_a_line_is_that_of_the_file_and_the_release_that_are_named(repo):
    first = repo.write("Start", {"notes.c": "top\n", "cpu/notes.c": "one\n", "old/a.c": "a\nb\n", "gpu/a.c": "c\n"})
    repo.git("tag", "v1.0.0")
    repo.write("Move", {"old/a.c": None, "new/a.c": "a\nb\n"})
    repo.git("tag", "v1.1.0")
    (repo.folder / "cpu/notes.c").unlink()
    (repo.folder / "cpu/notes.c").symlink_to("a")
    linked = repo.write("Link", {})
    read_all(repo)
    assert list(repo.found("who changed notes.c:1")) == list(repo.found("who changed a.c:2 in v1.1.0")) == [first]
    assert list(repo.found("who changed cpu/notes.c:1")) == [linked] and not repo.found("line:cpu/notes.c:0")
    assert "I left out “-2”" in said(repo, "who changed new/a.c:1-2")
    with pytest.raises(QuestionError, match=r"gpu/a\.c or new/a\.c"):
        repo.found("who changed a.c:1")


def test_a_sha_that_ends_in_its_only_letter_is_no_number_of_days(repo):
    store(repo.context, record("Work", "cpu/a.c", sha="082245d" + "a" * 33))
    assert understood(repo, "082245d") == understood(repo, "show 082245d") == "082245d"
    assert understood(repo, "082245d..") == "082245d.."
    assert "082245d" in understood(repo, "since 082245d")


def test_a_file_of_settings_is_not_read(repo):
    repo.write("Start", {"prod.env": "in_one\n", ".env.prod.local": "in_two\n"})
    kept = repo.write("Work", {"vite.env.ts": "in_three\n"})
    read_all(repo)
    assert repo.found("code:in_*").keys() == {kept}


def test_a_merges_commits_are_told_apart(repo):
    repo.write("Start", {"cpu/sum.c": SUM.format("old_row_step")})
    repo.git("switch", "-c", "topic")
    renamed = repo.write("Rename", {"cpu/sum.c": SUM.format("new_row_step") + "int passing_name;\n"})
    shown = repo.write("Show", {"cpu/sum.c": SUM.format("new_row_step") + SHOW.format(1)})
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-commit", "topic")
    merge = repo.write("Merge topic", {"cpu/sum.c": SUM.format("new_row_step") + SHOW.format(1)})
    read_all(repo)
    assert "old_row_step → new_row_step" in said(repo, "removed:old_row_step")
    assert repo.found("removed:old_row_step").keys() == {renamed} and not repo.found("added:passing_name")
    assert [list(repo.found(f"line:sum.c:{line}")) for line in (3, 8)] == [[renamed], [shown]]
    assert merge not in repo.found("code:new_row_step")


async def test_a_push_is_posted_once_with_its_functions(each_store, workspace):
    repo = each_store
    repo.write("Start", {"cpu/mod.c": SUM.format(1) + SHOW.format(1), "gpu/mod.c": SHOW.format(1)})
    read_all(repo)
    repo.write("Raise", {"cpu/mod.c": SUM.format(2) + SHOW.format(1), "gpu/mod.c": SHOW.format(2) + "\n"})
    await repo.tell()
    (post,) = workspace.posts("cpu")
    assert "1 of 2 files here: add_rows · +1 −1" in reading(post) and not workspace.calls["chat.update"]


async def test_no_post_waits_for_code_and_what_it_lacked_is_added(repo, workspace, monkeypatch):
    monkeypatch.setattr(sync, "_FEW_COMMITS", 0)
    repo.write("Start", {"cpu/mod.c": SUM.format(1) + FLAG.format("row-tile-width")})
    repo.read()
    follow(repo, "#general", only("removed", "row-*"))
    follow(repo, "#amd", only("path", "cpu/"), only("code", "add_rows", negated=True))
    gone = repo.write("Tidy", {"cpu/mod.c": SUM.format(2)})
    await repo.tell()
    assert "mod.c" in reading(*workspace.posts("cpu")) and not workspace.posts("general") + workspace.posts("amd")
    with pytest.raises(QuestionError, match="not read the code of quill yet"):
        repo.found("removed:row-*")
    assert "Code: 0 of 3 commits read" in said(repo, "status")
    repo.read_code()
    await post_all(repo.context)
    assert "add_rows" in reading(*workspace.posts("cpu")) and not workspace.posts("amd")
    assert heard(workspace, "general") == short(gone)
    assert "removed row-tile-width" in reading(*workspace.posts("general"))


async def test_code_that_is_turned_on_edits_no_earlier_post(repo, workspace):
    repo.configure(code=False)
    repo.read()
    repo.write("Start", {"cpu/mod.c": SUM.format(1)})
    await repo.tell()
    with pytest.raises(QuestionError, match="code = false"):
        repo.found("added:add_rows")
    assert "I go by messages alone" in said(repo, "breaking")
    repo.configure()
    await post_all(repo.context)
    repo.read_code()
    await post_all(repo.context)
    assert repo.found("added:add_rows") and not workspace.calls["chat.update"]
    repo.configure(code=False)
    code.retire_unwanted(repo.context)
    with repo.context.database.read() as connection:
        assert "code" not in {each.part for each in derivations.live(connection)}


async def test_serve_reads_a_long_history_in_its_second_process(repo, workspace, tmp_path):
    repo.git("update-ref", "-d", "refs/heads/main")
    repo.grow_at_random(random.Random(0), 300)
    repo.git("reset", "--hard")
    work = repo.write("Work", {"cpu/sum.c": SUM.format(1)})
    async with running_bot(workspace, tmp_path, repo={"git": str(repo.folder)}, database="sqlite:///test.db"):
        await until(lambda: "Code: all read" in said(repo, "status"), 30)
    assert repo.found("added:add_rows").keys() == {work}


def test_a_read_that_is_cut_off_goes_on_where_it_was(repo, monkeypatch):
    monkeypatch.setattr(sync, "_FEW_COMMITS", 0)
    monkeypatch.setattr(code, "LARGEST_SEGMENT", 1)
    shas = [repo.write("Work", {"cpu/a.c": f"int row_{number};\n"}) for number in range(4)]
    repo.read()
    (configured,) = repo.context.config.repos
    steps = code.steps(repo.context, configured, sync.open_source(repo.context.config, configured))
    assert [next(steps), next(steps), next(steps)] == [1, 1, 1]
    steps.close()
    assert "I have yet to read the code of 2 new commits" in said(repo, "added:row_*")
    assert repo.read_code() == [1, 1] and repo.found("removed:row_*").keys() == set(shas[1:])


def test_a_lock_file_has_names_but_keeps_none_alive(repo):
    first = repo.write("Start", {"Cargo.toml": "ink-well\n", "Cargo.lock": "ink-well 1\n"})
    bump = repo.write("Bump", {"Cargo.lock": "ink-well 2\n"})
    gone = repo.write("Drop", {"Cargo.toml": "\n"})
    read_all(repo)
    assert (repo.found("code:ink-well").keys(), repo.found("removed:ink-well").keys()) == ({first, bump, gone}, {gone})


def test_what_cannot_be_read_is_counted_and_never_taken_for_a_removal(repo, monkeypatch):
    monkeypatch.setitem(git_diffs.SETTINGS, "core.bigFileThreshold", "2000")
    monkeypatch.setattr(git_diffs, "LARGEST_FILE", 2000)
    repo.write("Start", {"cpu/a.c": "in_a\n", "cpu/b.c": "in_b\n", "cpu/c.c": "in_c\n", "a.min.js": "in_js\n"})
    lost = repo.write("Odd", {"cpu/a.c": "in_a\n" * 1000, "cpu/b.c": "in_b\0", "cpu/c.c": "in_c;", "cpu/d.c": "in_d\n"})
    repo.write("Back", {"cpu/a.c": "in_a\n", "cpu/b.c": "in_b\n", "cpu/c.c": "in_c\n"})
    gone = repo.write("End", {f"cpu/{name}.c": "\n" for name in "abcd"})
    lose(repo, f"{lost}:cpu/c.c")
    read_all(repo)
    assert all(repo.found(f"removed:in_{name}").keys() == {gone} for name in "abcd") and not repo.found("code:in_js")
    assert repo.found("added:in_d").keys() == {lost} and len(repo.found("added:in_*")) == 2
    assert "skipped: 2 binary, 1 generated, 2 missing, 2 too large" in said(repo, "status")
    assert "In 2 commits I could not read a file" in said(repo, "code:in_a")
    assert "could not read" not in said(repo, "code:in_a End")


def test_a_commit_with_too_many_names_is_read_in_part(repo, monkeypatch):
    monkeypatch.setattr(counting, "MOST_TOKENS", 5)
    repo.write("Import", {f"cpu/{number}.c": f"int row_{number};\n" for number in range(9)})
    after = repo.write("Work", {"gpu/a.c": "int found_again;\n"})
    read_all(repo)
    assert repo.found("added:found_again").keys() == {after} and "4 too large" in said(repo, "status")


def test_a_shallow_clone_credits_nobody_with_what_was_there(repo, tmp_path):
    repo.write("Start", {"cpu/a.c": "old_one old_two\n", "cpu/b.c": "old_two\n"})
    repo.write("Edge", {"cpu/c.c": "at_the_edge\n"})
    gone = repo.write("Tidy", {"cpu/a.c": "new_one\n"})
    repo.git("clone", "--depth=2", f"file://{repo.folder}", tmp_path / "shallow")
    repo.configure(git=str(tmp_path / "shallow"))
    read_all(repo)
    assert repo.found("added:*").keys() == repo.found("removed:old_one").keys() == {gone}
    assert not repo.found("removed:old_two") and "could not read" in said(repo, "added:at_the_edge")


def test_a_clone_without_contents_says_so_until_it_has_them(repo, tmp_path):
    work = repo.write("Start", {"cpu/a.c": "row_count\n"})
    repo.git("clone", "--bare", "--filter=blob:none", f"file://{repo.folder}", clone := tmp_path / "blobless")
    repo.configure(git=str(clone))
    read_all(repo)
    assert "blob" not in repo.git("-C", clone, "cat-file", "--batch-all-objects", "--batch-check")
    assert "No code: its git repository lacks" in said(repo, "status") and not code.behind(repo.context)
    with pytest.raises(QuestionError, match="lacks the contents"):
        repo.found("when was row_count added")
    repo.git("-C", clone, "log", "-p")
    repo.read_code()
    assert repo.found("added:row_count").keys() == {work}


def test_a_mirror_gains_its_contents_in_a_few_fetches_though_the_remote_lacks_some(repo, monkeypatch):
    monkeypatch.setattr(git_diffs, "_IN_A_RUN", 4)
    shas = [repo.write("Work", {"cpu/a.c": f"int row_{number};\n"}) for number in range(20)]
    with GitServer(repo) as server:
        repo.configure(git=server.url, code=False)
        repo.read()
        repo.configure(git=server.url)
        server.requests.clear()
        repo.read_code()
        assert sum(seen.path.endswith("info/refs") for seen in server.requests) <= 5
        assert repo.found("removed:row_*").keys() == set(shas[1:])
        pushed = [repo.write("Work", {f"cpu/{name}.c": f"int {name}_row;\n"}) for name in ("lost", "kept")]
        repo.configure(git=server.url, code=False)
        repo.read()
        lose(repo, f"{pushed[0]}:cpu/lost.c")
        repo.configure(git=server.url)
        repo.read_code()
    assert repo.found("added:*_row").keys() == {pushed[1]} and "1 missing" in said(repo, "status")


def test_settings_of_a_user_or_a_checkout_change_nothing_and_run_nothing(repo, tmp_path, monkeypatch):
    program = f"touch {tmp_path}/ran; cat"
    for key in ("diff.own.textconv", "diff.own.command", "diff.external", "diff.python.textconv", "core.pager"):
        repo.git("config", key, program)
    for key, value in {"diff.noprefix": "false", "diff.context": "9", "color.ui": "always"}.items():
        repo.git("config", key, value)
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")
    files = {".gitattributes": "*.py diff=own\n*.c -diff\n", "cpu/a.c": "in_c\n"}
    first = repo.write("Start", files | {"cpu/a.py": "class Rows:\n    def add(self):\n        return 1\n"})
    inside = repo.write("Raise", {"cpu/a.py": "class Rows:\n    def add(self):\n        return 2\n"})
    read_all(repo)
    assert repo.found("function:add").keys() == {first, inside} and list(repo.found("line:a.c:1")) == [first]
    assert not (tmp_path / "ran").exists()


def test_a_record_that_comes_before_its_commit_is_read_when_that_does(repo, tmp_path):
    repo.git("clone", "--bare", repo.folder, clone := tmp_path / "lagging")
    repo.configure(git=str(clone))
    read_all(repo)
    work = repo.write("Work", {"cpu/a.c": "row_count\n"})
    store(repo.context, record("Work", "cpu/a.c", sha=work, parents=[repo.root]))
    assert repo.read_code() == [] and not code.behind(repo.context)
    repo.git("push", clone, "main")
    repo.read()
    assert repo.found("added:row_count").keys() == {work}


def test_a_first_commit_whose_only_file_is_lost_is_no_lack_of_contents(repo):
    work = repo.write("Work", {"cpu/a": None, "cpu/b.c": "row_count\n", "cpu/c.c": "row_width\n"})
    lose(repo, f"{repo.root}:cpu/a")
    read_all(repo)
    assert repo.found("added:row_count").keys() == {work}


async def test_a_fault_in_reading_code_stops_no_post(repo, workspace, monkeypatch):
    read_all(repo)
    monkeypatch.setattr(counting, "all_tokens", None)
    work = repo.write("Work", {"cpu/a.c": "row_count\n"})
    await repo.tell()
    assert heard(workspace, "cpu") == short(work) and code.behind(repo.context)


async def test_a_digest_of_removals_waits_for_the_code(repo, workspace, monkeypatch):
    repo.write("Start", {"cpu/a.c": "row_count\n"})
    read_all(repo)
    monkeypatch.setattr(sync, "_FEW_COMMITS", 0)
    with repo.context.database.write() as connection:
        subscriptions.add(connection, Subscription("#general", (only("removed", "row_*"),), "weekly"))
    queue_due(repo.context, now := time.time(), send=False)
    repo.write("Tidy the rows", {"cpu/a.c": "\n"})
    repo.read()
    queue_due(repo.context, now + WEEK)
    await post_all(repo.context)
    assert workspace.posts("cpu", "commitcast_digest") and not workspace.posts("general", "commitcast_digest")
    repo.read_code()
    await post_all(repo.context)
    assert "Tidy the rows" in reading(*workspace.posts("general", "commitcast_digest"))
