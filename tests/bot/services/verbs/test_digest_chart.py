import pytest

from bot.services.context import Context
from handlers.preview.fake_slack.model import objects_in
from tests.support.bot import make_config
from tests.support.history import DAY, NOW, reply_to, store
from tests.support.records import record


@pytest.mark.parametrize(("zone", "counts"), [("UTC", [1, 1]), ("America/Los_Angeles", [2, 0]), ("Asia/Tokyo", [0, 2])])
def test_a_daily_bar_holds_the_day_that_it_is_labelled_with(tmp_path, zone, counts):
    evening, morning = NOW - DAY * 2 // 3, NOW - DAY // 4  # 20:00 on the 27th and 06:00 on the 28th, in UTC
    with Context.open(make_config(tmp_path)) as context:
        store(context, record("Evening", "cpu/a.c", when=evening), record("Morning", "cpu/b.c", when=morning))
        digest = reply_to(context, "digest CPU last 24h", zone=zone)
    bars = [(node["label"], node["value"]) for node in objects_in(digest) if "label" in node]
    assert bars[-2:] == list(zip(["27 Jan", "28 Jan"], counts, strict=True))
