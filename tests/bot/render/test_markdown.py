import re

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.render import markdown
from bot.render.blocks import prose, text

PARSER = MarkdownIt("commonmark").enable(["strikethrough", "table"])
PIECES = [*"\\`*_[]()<>|~#!&;:+-=.@$ ", "a", "@a", "é", "1", "<b>", "&lt;", "](x)", "https://a.example", "`a<b>`", "\n"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
@example("1. one")
@example("`a`@b")
@example("Support ``@property``")
@example("Thanks_@ada, é@bo, @a@b and @_c")
@example("`1` `2` `3` `4` `5` `6` `7` `8` `@property`")
def test_any_title_stays_one_item_of_text_that_notifies_nobody(title):
    elements = prose(title) + text("#1", "https://example.org/a (b)") + text(title)
    tokens = PARSER.parse(f"- {markdown.line(elements)}\n")
    assert [token.type for token in tokens[:4]] == ["bullet_list_open", "list_item_open", "paragraph_open", "inline"]
    parts = tokens[3].children
    assert len(tokens) == 7
    assert [part.type for part in parts if part.type not in ("text", "code_inline")] == ["link_open", "link_close"]
    shown, typed = "".join(part.content for part in parts), "".join(each["text"] for each in elements)
    assert "".join(shown.split()) == "".join(typed.split())
    assert not any(re.search(r"(?<![A-Za-z0-9])@\w", part.content) for part in parts if part.type == "text")


def test_a_name_notifies_nobody_and_an_identifier_is_left_alone():
    assert markdown.line(text("Ask @ada of max_ink_level, a@b.org")) == "Ask `@ada` of max_ink_level, a@b.org"
