import re

import pytest

from bot.services.context import Context
from handlers.preview.fake_slack import reading
from tests.support.bot import make_config
from tests.support.history import DAY, NOW, reply_to, store
from tests.support.records import record


@pytest.mark.parametrize(("days_later", "order"), [(0, "the busiest"), (90, "the most recently changed")])
def test_areas_come_in_the_order_that_the_heading_says(tmp_path, days_later, order):
    earlier = [record(f"Earlier {number}", "gpu/amd/a.c", when=NOW - 20 * DAY) for number in range(3)]
    with Context.open(make_config(tmp_path)) as context:
        store(context, *earlier, record("This week", "cpu/b.c", when=NOW - DAY))
        answer = reading(reply_to(context, "areas", now=NOW + days_later * DAY))
    assert re.findall(rf"{order} first|CPU|ROCDL", answer) == [f"{order} first", "CPU", "ROCDL"]
