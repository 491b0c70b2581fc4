from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyroaring import BitMap

from bot.core.errors import QuestionError
from bot.core.index import timeline
from bot.core.language.time.time_phrases import TimeReader
from bot.core.query.schedule import Schedule
from bot.core.query.timespans import Window

BERLIN = ZoneInfo("Europe/Berlin")


def at(text):
    return text and int(datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp())


def read(phrase):
    """As of Wednesday 1 April 2026, three days after the clocks went forward."""
    return TimeReader(phrase.split(), datetime(2026, 4, 1, 12, tzinfo=BERLIN)).read(0)


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("24h", "2026-03-31T12:00", None),
        ("last 7d", "2026-03-25T11:00", None),
        ("the past 3 days", "2026-03-29T12:00", None),
        ("last two weeks", "2026-03-18T11:00", None),
        ("past week", "2026-03-25T11:00", None),
        ("today", "2026-04-01", "2026-04-02"),
        ("yesterday", "2026-03-31", "2026-04-01"),
        ("this week", "2026-03-30", "2026-04-06"),
        ("last week", "2026-03-23", "2026-03-30"),
        ("last month", "2026-03-01", "2026-04-01"),
        ("last year", "2025-01-01", "2026-01-01"),
        ("since friday", "2026-03-27", None),
        ("since wed", "2026-04-01", None),
        ("last wednesday", "2026-03-25", "2026-03-26"),
        ("on sunday", "2026-03-29", "2026-03-30"),
        ("in may", "2025-05-01", "2025-06-01"),
        ("in april", "2026-04-01", "2026-05-01"),
        ("dec 2024", "2024-12-01", "2025-01-01"),
        ("since 3rd march", "2026-03-03", None),
        ("in 2025", "2025-01-01", "2026-01-01"),
        ("2026-01-05 to 2026-01-09", "2026-01-05", "2026-01-10"),
        ("between jan 5 and feb 1", "2026-01-05", "2026-02-02"),
        ("between may 1 and may 15 2024", "2024-05-01", "2024-05-16"),
        ("march 25 to april 9", "2026-03-25", "2026-04-10"),
        ("wednesday to monday", "2026-03-25", "2026-03-31"),
        ("march last year", "2025-03-01", "2025-04-01"),
        ("before 2026-02-01", None, "2026-02-01"),
        ("until 2026-02-01", None, "2026-02-02"),
        ("after 2026-02-01", "2026-02-02", None),
        ("since 2 days ago", "2026-03-30T12:00", None),
    ],
)
def test_phrases(phrase, start, end):
    assert read(phrase) == (Window(at(start), at(end)), len(phrase.split()))


@pytest.mark.parametrize("phrase", ["v1.2", "last llvm", "dec", "sat", "2025", "since v3.10.0", "gfx950", "a d"])
def test_what_is_no_time(phrase):
    assert read(phrase) is None


@pytest.mark.parametrize(
    "phrase", ["2026-02-30", "2026-13", "01/02/2026", "feb 31", "mar 9 to mar 2", "2026-02-02 to 2026-02-01"]
)
def test_a_malformed_date_is_named(phrase):
    with pytest.raises(QuestionError, match=phrase):
        read(phrase)


@pytest.mark.parametrize("clock", [time(2, 30), time(9), time(0)])
def test_each_day_has_one_slot_across_changes_of_the_clocks(clock):
    schedule = Schedule(6, clock, BERLIN)
    moments = range(at("2026-03-01T12:00"), at("2026-11-01T12:00"), 1800)
    slots = sorted({schedule.latest_slot("daily", moment) for moment in moments})
    assert len(slots) == len({datetime.fromtimestamp(slot, BERLIN).date() for slot in slots}) == 246
    assert [schedule.next_slot("daily", slot) for slot in slots[:-1]] == slots[1:]
    assert sorted({schedule.latest_slot("weekly", slot) for slot in slots}) == slots[::7]


@given(st.lists(st.integers(0, 30), max_size=60), st.sets(st.integers(1, 60)), *[st.integers(0, 31)] * 3)
def test_the_timeline_agrees_with_sorting(times, chosen, start, end, count):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timeline, "_BLOCK", 4)
        line = timeline.Timeline()
        for part in (times[:7], times[7:]):
            line.extend(part, part)
        ids = BitMap(number for number in chosen if number <= len(times))
        assert list(line.within(ids, Window(start, end))) == [n for n in ids if start <= times[n - 1] < end]
        assert line.newest(ids, count) == sorted(ids, key=lambda n: (times[n - 1], n), reverse=True)[:count]
