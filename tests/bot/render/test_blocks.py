import pytest

from bot.render import blocks as b


@pytest.mark.parametrize("words", ["word " * 2000, "<" * 3000, "x&" * 3000])
def test_text_alone_is_short_enough_for_an_edit(words):
    plain = b.plainer(b.message("Title", b.rich(b.line(b.text(words)))))
    assert 3000 < len(plain["text"]) <= 4000
    assert words.startswith(b.as_text(plain).removesuffix("…"))
