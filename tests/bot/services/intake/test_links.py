from itertools import permutations

import pytest

from tests.support.history import NOW, ask, store
from tests.support.records import record

ORIGINAL = "1234abc" + "0" * 33


def numbers(commits):
    return [commit.title.rpartition("#")[2].rstrip(")") for commit in commits]


@pytest.fixture
def context(context):
    store(
        context,
        record("Enable DMA for big tiles (#10)", "a.c", "b.c", when=NOW - 900, sha=ORIGINAL),
        record("Something else (#11)", "z.c", when=NOW - 800),
    )
    return context


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Undo the DMA work", f"This reverts commit {ORIGINAL}.", ["10"]),
        ('Revert "Enable DMA for big tiles (#10)"', "", ["10"]),
        ('Revert "Enable DMA for…', "Reverts old-org/old-name#10", ["10"]),
        ('Revert "enable DMA for big tiles"', "", ["10"]),
        ("Revert #10 to mend the build", "", ["10"]),
        ("Revert the DMA change", "It reverts https://github.com/example/quill/pull/10 for now.", ["10"]),
        ("gpu: Disable DMA for now", f"It hangs.\n\nThis reverts commit {ORIGINAL}.", ["10"]),
        ("Revert button should be off", "The revert button from #10 was always on.", []),
        ("Revert 1234abc", "", ["10"]),
        ("Revert the workaround for llvm/llvm-project#10", "", []),
        ("Revert the workaround for #11", "", []),
        ('Revert "Something else"', "", []),
        ("Revert the layout change", "Reverting because of #10.", []),
        ("Integrate LLVM", f"It carries a revert.\n\nThis reverts commit {ORIGINAL}.", []),
    ],
)
def test_what_a_revert_is_linked_to(context, title, body, expected):
    store(context, record(f"{title} (#20)", "a.c", "b.c", body=body, when=NOW - 700))
    assert numbers(ask(context, "#20").entry.targets("reverts")) == expected
    assert numbers(ask(context, "#10").entry.sources("reverts")) == ["20"] * len(expected)


def test_a_chain_of_attempts(context):
    chain = [
        'Revert "Enable DMA for big tiles (#10)" (#20)',
        'Revert "Revert "Enable DMA for big tiles (#10)" (#20)" (#21)',
        'Revert "Enable DMA for big tiles (#21)" (#22)',
        'Reland "Enable DMA for big…" third try (#23)',
    ]
    for step, title in enumerate(chain):
        store(context, record(title, "a.c", "b.c", when=NOW - 700 + step))
    first = ask(context, "#10").entry
    steps = [(numbers([first.related[step.commit_id]]), step.puts_in) for step in first.story.steps]
    assert steps == [(["10"], True), (["20"], False), (["21"], True), (["22"], False), (["23"], True)]
    assert numbers(first.sources("relands")) == ["21", "23"]
    assert numbers(entry.commit for entry in ask(context, "reverted").entries) == ["21", "20", "10"]
    assert not ask(context, "#10", now=NOW - 701).entry.links


def test_a_revert_that_arrives_before_its_original(context):
    store(context, record('Revert "Late news (#30)" (#31)', "n.c", when=NOW - 10))
    store(context, record("Late news (#30)", "n.c", when=NOW - 20))
    assert numbers(ask(context, "#30").entry.sources("reverts")) == ["31"]


def test_the_revert_of_a_merge_marks_what_it_brought(context):
    side = record("Side work (#40)", "s.c", when=NOW - 30, parents=[ORIGINAL])
    merge = record("Merge pull request #41 from x/y", when=NOW - 20, parents=[ORIGINAL, side["commit"]])
    store(context, merge, side)
    store(context, record('Revert "Side" (#42)', "s.c", body="Reverts example/quill#41", when=NOW - 10))
    assert [numbers(ask(context, name).entry.sources("reverts")) for name in ("#40", "#41")] == [["42"], ["42"]]


@pytest.mark.parametrize("has_blob_ids", [True, False])
def test_the_order_of_arrival_changes_no_story(context, has_blob_ids):
    for case, order in enumerate(permutations(range(3)), 1):
        title = f"Fuse the loads of lane {case} (#{case}00)"
        titles = [title, f'Revert "{title}" (#{case}01)', f'Reland "{title}" (#{case}02)']
        shas = [f"{case}{step}" * 20 for step in range(4)]
        for step in order:
            sent = record(titles[step], f"{case}.c", when=NOW - 500 + step, sha=shas[step + 1], parents=[shas[step]])
            if has_blob_ids:
                sent["tree_diff"][0] |= {"old_id": f"a{case}{step % 2}0" * 10, "new_id": f"a{case}{1 - step % 2}0" * 10}
            store(context, sent)
        entry = ask(context, f"#{case}00").entry
        told = [(link.kind, entry.related[link.source].title) for link in entry.links]
        assert told == [("reverts", titles[1]), ("relands", titles[2])] and entry.is_standing, order
