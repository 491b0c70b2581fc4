"""What is derived is worked out again only when its version changes, so the version has to follow the results."""

import hashlib
import importlib
import json
from pathlib import Path

import pytest
from sqlalchemy import select

from bot.core.areas.rules import AreaRule, Areas
from bot.core.index.pairs import pairs_of
from bot.core.index.postings import Postings, area_members
from bot.services.context import Context
from bot.store import schema
from tests.support.bot import make_config
from tests.support.varied_history import varied_history

# For each module that has a VERSION: that version, and the digest of what it makes of the generated history.
PINNED = {
    "bot.core.areas.moves": (8, "8a25798a4cd5"),
    "bot.core.areas.rules": (3, "8c917e73d593"),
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
