"""What is derived is worked out again only when its version changes, so the version has to follow the results."""

import hashlib
import importlib
import json
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest
from sqlalchemy import select

from bot.config import build_config
from bot.core.areas.rules import AreaRule, Areas
from bot.core.code.pages import Index
from bot.core.index.pairs import pairs_of
from bot.core.index.postings import Postings, area_members
from bot.services.context import Context
from bot.services.intake import code, sync
from bot.store import schema
from handlers.preview.sample import write_sample
from tests.support.bot import make_config
from tests.support.varied_history import varied_history

# For each module that has a VERSION: that version, and the digest of what it makes of the generated history.
PINNED = {
    "bot.core.areas.moves": (8, "8a25798a4cd5"),
    "bot.core.areas.rules": (3, "8c917e73d593"),
    "bot.core.code.reader": (1, "0832cb228c82"),
    "bot.core.index.pairs": (1, "bd16de65e614"),
    "bot.core.index.postings": (1, "9dfd0a422186"),
    "bot.core.links.examine": (3, "985525654b57"),
}
ROOT = Path(__file__).parents[3]
RULES = [
    AreaRule("quill", "prefix", prefixes=("gpu/amd", "docs")),
    AreaRule("quill", "glob", globs=("*.h", "**/test/**", "!cpu/**")),
    AreaRule("quill", "tag", prefixes=("cpu",), tags=("rocdl", "cpu"), exclude=("*.md", "test/")),
]


def as_sets(ids_by_label):
    return {label: sorted(set(ids)) for label, ids in ids_by_label.items()}


def read_from_the_sample(folder):
    """The preview's made-up history has code, and the generated one has none."""
    write_sample(folder / "quill.git", 1_780_000_000)
    config = build_config({"repos": [{"name": "quill", "git": "quill.git"}]}, folder, {})
    with Context.open(config) as context, closing(sync.open_source(config, config.repos[0])) as source:
        sync.sync(context, config.repos[0], source, 0)
        assert sum(code.steps(context, config.repos[0], source)) > 100
        with context.reading() as history:
            stored = history.code("quill")
            pages = {index: list(stored.pages(index, "", "~")) for index in get_args(Index)}
            named = [(i, n.decode(), list(ids)) for i in pages for page in pages[i] for n, ids in page.having(bool)]
            return [sorted(named), sorted((n, repr(each)) for n, each in stored.summaries(range(10_000)).items())]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    config, commits = make_config(tmp_path_factory.mktemp("versions")), varied_history()
    with Context.open(config) as context, context.writing() as writer:
        writer.store("quill", commits, True)
    with Context.open(config) as context, context.reading() as history:

        def rows(table):
            columns = [column for column in table.c if column.name not in ("derivation", "ids")]
            return sorted(map(tuple, history.connection.execute(select(*columns))))

        ids, findings, postings = [commit.id for commit in commits], history.findings(), Postings.of(commits)
        kinds = {number: sorted(found) for number, found in findings.kinds_of(ids).items()}
        members = as_sets(area_members(Areas(RULES), commits))
        return {
            "bot.core.areas.moves": history.atlas("quill").lineage.moves,
            "bot.core.areas.rules": [members[rule.key] for rule in RULES],
            "bot.core.code.reader": read_from_the_sample(tmp_path_factory.mktemp("code")),
            "bot.core.index.pairs": as_sets(pairs_of({each.id: each.message for each in commits}, postings.label)),
            "bot.core.index.postings": [as_sets(postings.labels), as_sets(postings.paths), sorted(postings.names)],
            "bot.core.links.examine": [findings.links(ids), kinds, rows(schema.derived.clues)],
        }


@pytest.mark.parametrize("module", PINNED)
def test_results_change_only_with_the_version(module, results):
    digest = hashlib.sha256(json.dumps(results[module], sort_keys=True).encode()).hexdigest()[:12]
    assert (importlib.import_module(module).VERSION, digest) == PINNED[module], (
        f"Raise VERSION in {module}, and pin the new pair here. Keep the version only if the history has changed."
    )


def test_every_version_is_pinned():
    paths = [path for path in (ROOT / "bot").rglob("*.py") if "\nVERSION = " in path.read_text()]
    assert {".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths} == set(PINNED)


def test_the_history_has_something_for_each_finder(results):
    links, kinds, _ = results["bot.core.links.examine"]
    assert {link.kind for link in links} == {"reverts", "relands", "copies", "fixes", "mentions"}
    assert {"bump", "bot", "nfc", "breaking"} <= {kind for found in kinds.values() for kind in found}
    assert len(results["bot.core.areas.moves"]) > 5
