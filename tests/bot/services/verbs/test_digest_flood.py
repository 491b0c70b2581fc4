from bot.services.context import Context
from bot.services.history import digests
from handlers.preview.fake_slack import reading
from tests.support.bot import make_config
from tests.support.history import NOW, reply_to, store
from tests.support.records import record


def test_a_flood_is_counted_whole_and_read_in_part(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_READ_AT_ONCE", 2)
    monkeypatch.setattr(digests, "_MOST_HELD", 1)
    titles = ["feat!: Oldest", "Skipped", "Skipped too", "Newest"]
    with Context.open(make_config(tmp_path)) as context:
        store(context, *(record(title, "cpu/a.c", when=NOW - 100 + n) for n, title in enumerate(titles)))
        said = reading(reply_to(context, "digest CPU"))
    assert all(words in said for words in ("4 commits", "drawn from 2 of them", "Oldest", "Newest", "Ada Quill (4)"))
    assert "Skipped" not in said
