import json
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.commits.commit import UNKNOWN_BLOB, Commit, Identity, pack_blobs
from bot.core.commits.records import oldest_first, parse_records
from bot.core.errors import InputError

GUARD = ")]}'\n"
NOON = 1_772_452_800  # 2026-03-02T12:00:00Z
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def sha(number):
    return f"{number:x}" * 40


def record(number=1, parents=(), time="Mon Mar 02 12:00:00 2026 +0000", **fields):
    return {
        "commit": sha(number),
        "tree": sha(15),
        "parents": [sha(parent) for parent in parents],
        "author": {"name": "Zoë 林", "email": "zoe@example.org", "time": "Thu Jan 01 00:00:00 2026 +0000"},
        "committer": {"name": "Queue", "email": "queue@example.org", "time": time},
        "message": "Tidy the parser\n\nЧуть проще.\n",
        "tree_diff": [{"type": "modify", "old_path": "src/a.c", "new_path": "src/a.c", "new_mode": 33188}],
    } | fields


def text(document, indent=2):
    return json.dumps(document, indent=indent, ensure_ascii=False) + "\n"


def parse(document):
    return parse_records(json.dumps(document).encode())


FIRST, SECOND = record(10), record(11, [10])
FORMS = {
    "page": text({"log": [SECOND, FIRST], "next": sha(9)}),
    "array": text([FIRST, SECOND]),
    "lines": text(FIRST, None) + "\n \n" + text(SECOND, None),
    "answers joined": text(FIRST) + GUARD + text(SECOND),
    "saved files joined": text(FIRST) + "\ufeff" + GUARD + text(SECOND),
    "array of pages": text([{"log": [FIRST]}, {"log": [SECOND]}]),
}


def test_another_encoding_is_named_as_the_cause():
    with pytest.raises(InputError, match="byte 0 is not valid UTF-8; save the records as UTF-8"):
        parse_records(text(FIRST).encode("utf-16"))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("start", ["", GUARD, "\n\n" + GUARD + "\n"])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_every_form_reads_the_same_however_it_was_saved(form, start, encoding, line_end):
    data = (start + FORMS[form]).replace("\n", line_end).encode(encoding)
    common = Identity("Zoë 林", "zoe@example.org"), FIRST["message"], ("src/a.c",), NOON
    expected = [Commit(sha(10), (), *common), Commit(sha(11), (sha(10),), *common)]
    assert parse_records(data) == [replace(commit, blobs=pack_blobs([UNKNOWN_BLOB] * 2)) for commit in expected]


@pytest.mark.parametrize("document", [[], {"log": []}])
def test_an_empty_log_is_no_error(document):
    assert parse(document) == []


def test_shas_may_be_upper_case_or_sha256():
    [commit] = parse(record(commit="AB" * 32) | {"parents": [" " + "CD" * 20]})
    assert (commit.sha, commit.parents) == ("ab" * 32, ("cd" * 20,))


@pytest.mark.parametrize(
    ("kind", "old", "new", "paths"),
    [
        ("add", "/dev/null", "b", ("b",)),
        ("ADD", None, "b", ("b",)),
        ("delete", "a", "/dev/null", ("a",)),
        ("Modify", "a", "a", ("a",)),
        ("rename", "a", "b", ("a", "b")),
        ("copy", "a", "b", ("b",)),
    ],
)
def test_the_paths_of_each_change(kind, old, new, paths):
    assert parse(record(tree_diff=[{"type": kind, "old_path": old, "new_path": new}]))[0].paths == paths


def test_a_merge_and_an_empty_commit_have_no_paths():
    assert [commit.paths for commit in parse([record(3, [1, 2]), record(tree_diff=[])])] == [(), ()]


@pytest.mark.parametrize(
    "time",
    [
        "Mon Mar 02 04:00:00 2026 -0800",
        "Mon Mar 02 17:30:00 2026 +0530",
        "Mon Mar 02 11:30:00 2026 -0030",
        "Mon Mar 02 12:00:00 2026",
        " mon MAR  2 12:00:00 2026 ",
        "Mon. Mar. 02 12:00:00 2026",
        "Mon March 02 12:00:00 2026",
        "2026-03-02 05:00:00 -0700",
        "2026-03-02T13:00:00+01:00",
        "2026-03-02t12:00:00.5z",
        "2026-03-02T12:00",
    ],
)
def test_times_with_and_without_a_zone(time):
    assert parse(record(time=time))[0].landed == NOON


def test_a_time_before_1970_counts_as_1970():
    assert parse(record(time="Wed Dec 31 10:00:00 1969 +0000"))[0].landed == 0


def test_what_a_database_cannot_hold_is_replaced():
    assert parse(record(message="a\0b\ud800c 🎉"))[0].message == "a\ufffdb\ufffdc 🎉"


def without(field):
    return {name: value for name, value in record(2).items() if name != field}


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (without("tree_diff"), r" \(2222222\): tree_diff is missing.*name-status=1"),
        (without("commit"), ": commit: "),
        (without("parents"), r" \(2222222\): parents: "),
        (without("message"), r" \(2222222\): message: "),
        (record(commit="abc1234"), ": commit: expected a full commit SHA"),
        (record(commit=7), ": commit: "),
        (record(2) | {"parents": ["main"]}, r".*parents\.0: expected a full commit SHA"),
        (record(2, author={}), r".*author\.name: "),
        (record(2, time="yesterday"), r".*committer\.time: 'yesterday' is not a time"),
        (record(2, time="Mon Feb 30 12:00:00 2026"), r".*committer\.time: "),
        (record(2, time="Do. Okt. 01 12:00:00 2026"), r".*time: .Okt. is no English month.*locale"),
        (record(2, time=NOON), r".*committer\.time: "),
        (record(2, tree_diff=None), ".*tree_diff: "),
        (record(2, tree_diff=[{"type": "move", "new_path": "a"}]), r".*tree_diff\.0\.type: "),
        (record(2, tree_diff=[{"type": "add", "new_path": "/dev/null"}]), r".*tree_diff\.0: names no file"),
        (record(2, tree_diff=[{"type": "add", "new_path": "a/" * 200}]), r".*tree_diff\.0\.new_path: a path may"),
        (record(2, tree_diff=[{"type": "add", "new_path": "a" * 5000}]), r".*tree_diff\.0\.new_path: a path may"),
        ("text", ": expected a commit as a JSON object"),
    ],
)
def test_a_bad_record_is_named_with_its_field(bad, complaint):
    with pytest.raises(InputError, match="^record 2" + complaint):
        parse([record(), bad])


def test_a_bad_record_in_a_page_is_numbered_as_it_stands_there():
    with pytest.raises(InputError, match=r"^record 1 \(2222222\)"):
        parse({"log": [without("message"), record(), record()]})


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "no record"),
        (GUARD.encode(), "no record"),
        (text(FIRST).encode()[:-9], "not valid JSON.*line"),
        (text(FIRST).encode() + b"junk", "not valid JSON"),
        (b'{"message": "caf\xe9"}', "byte 16 is not valid UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"log":' * 100_000, "nested too deeply"),
        (b"9" * 5000, "not valid JSON"),
    ],
    ids=range(8),
)
def test_what_is_not_records_is_refused(data, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_records(data)


def test_records_are_ordered_by_graph_then_by_time_and_given_once():
    early = "Sun Mar 01 00:00:00 2026"
    records = [record(4, [2, 3], early), record(3, [1]), record(2, [1]), record(1), record(2, [1]), record(5)]
    landed = [(commit.sha[0], commit.brought_by) for commit in oldest_first(parse(records))]
    assert landed == [("1", None), ("2", None), ("3", sha(4)), ("4", None), ("5", None)]


def test_records_in_a_cycle_are_kept():
    assert {commit.sha for commit in oldest_first(parse([record(1, [2]), record(2, [1])]))} == {sha(1), sha(2)}


@seeded
@given(st.permutations([record(1), record(2, [1]), record(3, [1]), record(4, [2, 3]), record(5, [4])]))
def test_the_order_in_the_file_does_not_matter(records):
    assert [commit.sha[0] for commit in oldest_first(parse(records))] == list("12345")


@seeded
@given(st.text(st.characters(exclude_characters="\0", codec="utf-8")))
def test_any_message_comes_through(message):
    assert parse_records(text(record(message=GUARD + message)).encode())[0].message == GUARD + message


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["name", "time", "type", "new_path"]), inner),
    max_leaves=5,
)


@seeded
@given(st.sampled_from(list(record())), JSON)
def test_any_value_in_a_field_is_read_or_blamed(field, value):
    try:
        assert len(parse(record() | {field: value})) == 1
    except InputError as error:
        assert f": {field}" in str(error)


@seeded
@given(st.integers(0, 500), st.binary(min_size=1, max_size=4))
def test_damaged_bytes_give_the_one_record_or_an_input_error(place, damage):
    data = text(FIRST).encode()
    with suppress(InputError):
        assert len(parse_records(data[:place] + damage + data[place + 1 :])) == 1
