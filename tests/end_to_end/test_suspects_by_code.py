"""`suspects`, where only a diff tells the culprit from later commits. All code here is made up."""

from contextlib import ExitStack

import pytest

from bot.core.query.typed_question import TypedQuestion
from bot.render.blocks import as_text
from bot.services.history import suspect_ranking
from bot.services.verbs import table
from handlers.preview.fake_slack.reading import buttons_in
from tests.support.followed import Followed, on_a_pair
from tests.support.history import asked, reply_to

BILLING, SEARCH = "shop/billing/utils.c", "shop/search/utils.c"
NOISE = "".join(f"ok {n} case_{n} took {n}.5 ms\n" for n in range(200))
START = 1_700_000_000


@pytest.fixture(params=["git, sqlite", "git, postgresql"])
def each_store(request, tmp_path, workspace):
    yield from on_a_pair(request, tmp_path, workspace)


@pytest.fixture
def repo(tmp_path, workspace):
    with ExitStack() as cleanup:
        yield Followed(tmp_path, workspace, "sqlite:///test.db", "git", cleanup)


def fill(repo):
    """The culprit writes line 100, which the next commit pushes down to 300."""
    lines = [f"int row{n};\n" for n in range(400)]
    files = {BILLING: "".join(lines), SEARCH: "int a;\n", "shop/stock/utils.c": "int b;\n"}
    repo.write("Start", files, when=START)
    repo.git("tag", "v1.0.0")
    lines[99] = "int fee = round_totals(0);\n"
    culprit = repo.write("Tidy up", {BILLING: "".join(lines)}, when=START + 1)
    lines[:0] = [f"int column{n};\n" for n in range(200)]
    repo.write("Tidy up", {BILLING: "".join(lines)}, when=START + 2)
    for n in range(20):
        repo.write(f"Look further, part {n}", {SEARCH: f"int a{n};\n"}, when=START + 3 + n)
    read(repo)
    return culprit


def read(repo):
    repo.read()
    repo.read_code()


def data(repo, text, now=None):
    with asked(repo.context, text, now=now) as (question, query):
        return table.data(question, query, 100)


def test_a_reported_line_is_followed_back_to_the_commit_that_wrote_it(each_store):
    culprit = fill(each_store)
    for line, reason in ((300, "It changes utils.c:300, which"), (304, "It changes code 4 lines from utils.c:304")):
        first, *others = data(each_store, f"suspects since v1.0.0 /ci/{BILLING}:{line}: division by zero")["commits"]
        assert first["sha"] == culprit and first["why"].startswith(reason)
        assert [each["title"] for each in others if "utils.c" in each["why"]] == ["Tidy up"]


@pytest.mark.parametrize("path", ["/ci/shop/stock/utils.c", "/usr/src/zlib/utils.c"])
def test_a_file_of_the_same_name_is_not_the_one_named(repo, path):
    fill(repo)
    found = data(repo, f"suspects since v1.0.0 {path}:1: division by zero")
    assert not found["stands_out"] and not [each for each in found["commits"] if "symptom names" in each["why"]]


def test_a_name_on_a_changed_line_is_a_reason(each_store):
    culprit, question = fill(each_store), "suspects since v1.0.0 undefined reference to round_totals"
    first = data(each_store, question)["commits"][0]
    assert (first["sha"], first["why"]) == (culprit, "Its changed lines have “round_totals”.")
    said = as_text(reply_to(each_store.context, question, now=None))
    assert "and changed lines. None of these commits has “undefined”, “reference”." in said


@pytest.mark.parametrize("failure", [f"/ci/{BILLING}:300:7: error: division by zero", "error: no round_totals"])
def test_the_gist_of_a_log_keeps_its_lines_and_names(repo, failure):
    culprit, question = fill(repo), f"suspects since v1.0.0 ```{NOISE}{failure}\n{NOISE}```"
    carried = TypedQuestion.load(buttons_in(reply_to(repo.context, question, now=None))[0]["value"])
    found = data(repo, question)["commits"]
    assert found[0]["sha"] == culprit and data(repo, carried.text)["commits"] == found


@pytest.mark.parametrize("symptom", [f"{BILLING}:300", "round_totals"])
def test_a_long_range_is_searched_by_files_and_names(repo, monkeypatch, symptom):
    monkeypatch.setattr(suspect_ranking, "_BEST_READ", 2)
    monkeypatch.setattr(suspect_ranking, "_LATEST_READ", 2)
    culprit = fill(repo)
    assert data(repo, f"suspects since v1.0.0 {symptom}")["commits"][0]["sha"] == culprit


def test_later_code_has_no_say(repo):
    fill(repo)
    question = "suspects since v1.0.0 round_totals Fee at /ci/new/billing/utils.c:300"
    before = data(repo, question, now=START + 50)
    for n in range(5):
        repo.write("More", {"new/billing/utils.c": f"int Fee = round_totals({n});\n"}, when=START + 100 + n)
    read(repo)
    assert data(repo, question, now=START + 50) == before
