"""The manual's examples, tables and links, against the code."""

import inspect
import re
import tomllib
from pathlib import Path

import pytest

from bot.config import Area, Config, Digest, Repo, build_config
from bot.core.commits.commit import Identity
from bot.core.commits.records import parse_records
from bot.core.reports.results import Listing
from bot.core.reports.status_report import SourceStatus, Status
from bot.services.context import Context
from bot.services.intake import sync
from bot.services.verbs import table
from handlers.cli import commands
from handlers.metrics import Metrics
from tests.support.bot import make_config
from tests.support.history import DAY, NOW, ask
from tests.support.repository import Repository

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def page(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks(language):
    return [block for name in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)]


def section(name, heading):
    return re.split(r"\n#+ ", page(name).partition(f"# {heading}\n")[2])[0]


def test_the_configurations_load(tmp_path):
    assert [bool(build_config(tomllib.loads(block), tmp_path, {}).repos[0].areas) for block in blocks("toml")] == [
        True
    ] * 3


def test_the_record_parses():
    assert [commit.paths for block in blocks("json") for commit in parse_records(block.encode())] == [
        ("gpu/amd/Loads.cpp",)
    ]


def test_the_post_is_the_reviewed_one():
    (post,) = re.findall(r"```text\n(.*?)```", page("messages.md"), re.DOTALL)
    assert (ROOT / "tests/bot/render/snapshots/post.txt").read_text(encoding="utf-8").startswith(post)


@pytest.mark.parametrize(
    ("heading", "model"),
    [("At the top", Config), ("`[digest]`", Digest), ("`[[repos]]`", Repo), ("`[[repos.areas]]`", Area)],
)
def test_every_key_is_listed(heading, model):
    keys = {field.alias or name for name, field in model.model_fields.items()} - {"digest", "repos", "areas"}
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", section("configuration.md", heading))) == keys


def test_every_command_and_option_is_listed():
    rows = re.findall(r"(?m)^\| `commitcast (\w+)([^`]*)`", page("command-line.md"))
    assert {name for name, _ in rows} == {name for name in commands.app if not name.startswith("-")}
    for name, usage in rows:
        parameters = inspect.signature(getattr(commands, name)).parameters.values()
        options = {each.name.replace("_", "-") for each in parameters if each.kind == each.KEYWORD_ONLY}
        assert set(re.findall(r"--([\w-]+)", usage)) == options - {"config"}


def test_every_verb_is_listed():
    listed = set(re.findall(r"(?m)^\| `(\w+)", section("verbs.md", "Verbs")))
    assert listed == {verb.spellings[0].split()[0] for verb in table.WORDS if verb.spellings}


def test_every_metric_is_listed():
    exposed = Metrics().expose(Status(0, [SourceStatus("quill", 0, True, 0, [])], [], None)).decode()
    names = {name for name in re.findall(r"# TYPE (\w+)", exposed) if not name.endswith("_created")}
    assert set(re.findall(r"(?m)^\| `(commitcast_\w+)`", page("operations.md"))) == names


def test_each_example_of_the_language_is_understood_as_its_kind(tmp_path):
    git = Repository(tmp_path / "git")
    for version in ("v1.0.0", "v1.1.0"):
        git.commit("Work", "cpu/Tiling.cpp", when=NOW - DAY)
        git.git("tag", version)
    kinds = {
        "Area": {"area"}, "Owner": {"owner"},
        "Path": {"path"}, "Word": {"text"}, "Phrase": {"text"}, "Recent time": set(),
        "Calendar time": set(), "Count": set(),
        "Range": {"range"}, "Author": {"author"}, "Kind of commit": {"flag"},
        "Place": {"repo", "branch"}, "Negation": {"flag", "path", "author"}, "Choice": {"text"},
    }  # fmt: skip
    rows = re.findall(r"(?m)^\| ([\w ]+) \| (`.*?`) \|", section("commands.md", "`/commits`"))
    assert [kind for kind, _ in rows] == list(kinds)
    with Context.open(make_config(tmp_path, repo={"git": "git"})) as context:
        sync.sync(context, context.repos["quill"], sync.open_source(context.config, context.repos["quill"]), since=0)
        for kind, examples in rows:
            for text in re.findall(r"`([^`]+)`", examples):
                answer = ask(context, text, identity=Identity("Ada Quill", ""))
                assert isinstance(answer, Listing)
                (clauses,) = answer.restated.filters
                assert len(clauses) == bool(kinds[kind]), text
                assert all(term.kind in kinds[kind] for clause in clauses for term in clause.terms), text
                assert all(clause.negated == (kind == "Negation") for clause in clauses), text


@pytest.mark.parametrize("name", sorted(PAGES))
def test_links_and_paths_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page(name)):
        file = PAGES[name].parent / target if target else PAGES[name]
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    paths = re.findall(r"`((?:bot|handlers|tests|deploy)/[\w./-]*)`", page(name))
    assert [path for path in paths if not (ROOT / path).exists()] == []
