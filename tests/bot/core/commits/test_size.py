"""The bounds on what commits unfold into when they are indexed."""

import json
import random

import pytest

from bot.core.commits import size
from bot.core.commits.records import parse_records
from bot.core.errors import InputError
from bot.core.index.postings import Postings
from tests.support.history import commit
from tests.support.records import record


def camel_case(rng):
    return "".join(rng.choice("ABCDEFGHIJKLM") + rng.choice("abcdefghijklm") for _ in range(14))


def deep_paths(count):
    return [f"cpu/x{n}/" + "/".join(["d" * 30] * 120) for n in range(count)]


@pytest.mark.parametrize("seed", range(5))
def test_each_portion_has_a_small_index_and_all_keep_their_order(seed, monkeypatch):
    monkeypatch.setattr(size, "BULKIEST_PORTION", 1000)
    rng = random.Random(seed)
    commits = [
        commit("Work", f"{n}{'/a' * rng.randrange(30)}/{camel_case(rng)}", body=camel_case(rng)) for n in range(40)
    ]
    portions = list(size.in_portions(commits))
    assert [each for portion in portions for each in portion] == commits
    assert 1 < len(portions) < len(commits)
    assert all(len(found.labels) + len(found.paths) <= 1000 for found in map(Postings.of, portions))


def test_a_record_whose_folders_unfold_too_far_is_refused():
    with pytest.raises(InputError, match=r"record 1 .* over 800,000 index entries"):
        parse_records(json.dumps(record("Deep", *deep_paths(200))).encode())


def test_the_largest_real_commits_are_kept_whole():
    paths = [f"third_party/engine/web_tests/suite{n // 20}/ExpectedResultOfCase{n}.html" for n in range(100_000)]
    assert not size.is_too_bulky(commit("Move the tests", *paths, body=" ".join(f"w{n}" for n in range(60_000))))


@pytest.mark.parametrize("part", ["folders", "files", "words", "depth"])
def test_an_abridged_commit_is_within_the_limits_and_says_so(part, monkeypatch):
    monkeypatch.setattr(size, "BULKIEST_COMMIT", 5000)
    rng = random.Random(0)
    large = {
        "folders": lambda: commit("Large", *deep_paths(20)),
        "files": lambda: commit("Large", *(f"cpu/file-number-{n}" for n in range(5000))),
        "words": lambda: commit("Large", "cpu/a", body=" ".join(camel_case(rng) for _ in range(2000))),
        "depth": lambda: commit("Large", "cpu" + "/a" * 2000),
    }[part]()
    size.abridge(large)
    assert not size.is_too_bulky(large)
    assert not any(map(size.is_too_long, large.paths))
    assert {path.split("/")[0] for path in large.paths} == {"cpu"}
    assert large.message.startswith("Large\n")
    assert large.message.endswith(size.ABRIDGED)
