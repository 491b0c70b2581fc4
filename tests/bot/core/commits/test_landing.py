from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.commits.landing import landing_order


def order(graph, tip, seen=None):
    """Commits are letters: {"m": "ab"} is a merge of b into a. Gives "bm" for b, brought by m."""
    return [sha + head for sha, head in landing_order(graph, tip, seen)]


def test_a_merge_brings_its_side_just_before_itself():
    graph = {"a": "", "b": "a", "x": "a", "y": "x", "m": "by", "c": "m"}
    assert order(graph, "c") == ["aa", "bb", "xm", "ym", "mm", "cc"]


def test_a_merge_inside_a_side_is_brought_by_the_outer_one():
    graph = {"a": "", "b": "a", "x": "a", "n": "xb", "m": "bn"}
    assert order(graph, "m") == ["aa", "bb", "xm", "nm", "mm"]


def test_an_octopus_brings_its_sides_in_order_even_another_root():
    assert order({"a": "", "x": "a", "r": "", "m": "arx"}, "m") == ["aa", "rm", "xm", "mm"]


def test_commits_outside_the_graph_or_seen_were_there_before():
    graph, seen = {"b": "a", "c": "b", "x": "b"}, set()
    assert order(graph, "a") == []
    assert order(graph, "c", seen) == ["bb", "cc"]
    assert order(graph, "x", seen) == ["xx"]


def test_a_cycle_ends():
    assert order({"a": "b", "b": "a"}, "a") == ["bb", "aa"]


def test_a_long_side_needs_no_recursion():
    graph = {str(number): [str(number - 1)] for number in range(5000)} | {"merge": ["old", "4999"]}
    assert [sha for sha, _ in landing_order(graph, "merge")] == list(graph)


@st.composite
def graphs(draw):
    graph = {"0": []}
    for number in range(1, draw(st.integers(2, 20))):
        graph[str(number)] = draw(st.lists(st.sampled_from(list(graph)[-5:]), min_size=1, max_size=3, unique=True))
    return graph


@settings(derandomize=True, deadline=None, database=None)
@given(graphs())
def test_each_commit_comes_once_after_its_parents_with_the_first_mainline_commit_that_has_it(graph):
    reach = {}
    for sha, parents in graph.items():
        reach[sha] = {sha}.union(*(reach[parent] for parent in parents))
    mainline = [list(graph)[-1]]
    while graph[mainline[0]]:
        mainline.insert(0, graph[mainline[0]][0])
    given_so_far = set()
    for sha, head in landing_order(graph, mainline[-1]):
        assert sha not in given_so_far
        assert given_so_far.issuperset(graph[sha])
        assert head == next(candidate for candidate in mainline if sha in reach[candidate])
        given_so_far.add(sha)
    assert given_so_far == reach[mainline[-1]]
