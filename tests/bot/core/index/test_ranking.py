from hypothesis import given
from hypothesis import strategies as st
from pyroaring import BitMap

from bot.core.index.ranking import best_matches
from bot.core.index.timeline import Timeline

IDS = range(1, 41)


@given(st.lists(st.tuples(st.integers(1, 200), st.sets(st.sampled_from(IDS))), max_size=8), st.integers(0, 45))
def test_the_best_matches_are_those_of_adding_up_commit_by_commit(sets, count):
    timeline = Timeline()
    timeline.extend([1000 + number for number in IDS], [1] * len(IDS))
    sums = {number: sum(weight / 16 for weight, ids in sets if number in ids) for number in IDS}
    expected = sorted((item for item in sums.items() if item[1]), key=lambda item: (-item[1], -item[0]))[:count]
    found = best_matches([(weight / 16, BitMap(ids)) for weight, ids in sets], count, timeline)
    assert list(found.items()) == expected
