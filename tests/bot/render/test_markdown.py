from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.render import markdown
from bot.render.blocks import prose, text

PARSER = MarkdownIt("commonmark").enable(["strikethrough", "table"])
PIECES = [*"\\`*_[]()<>|~#!&;:+-=.@$ ", "a", "é", "1", "<b>", "&lt;", "](x)", "https://a.example", "`a<b>`", "\n"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
@example("1. one")
@example("`a`@b")
def test_any_title_stays_one_item_of_text(title):
    elements = prose(title) + text("#1", "https://example.org/a (b)") + text(title)
    tokens = PARSER.parse(f"- {markdown.line(elements)}\n")
    assert [token.type for token in tokens[:4]] == ["bullet_list_open", "list_item_open", "paragraph_open", "inline"]
    parts = tokens[3].children
    assert len(tokens) == 7
    assert [part.type for part in parts if part.type not in ("text", "code_inline")] == ["link_open", "link_close"]
    shown, typed = "".join(part.content for part in parts), "".join(each["text"] for each in elements)
    assert "".join(shown.split()) == "".join(typed.split())


def test_a_name_notifies_nobody_and_an_identifier_is_left_alone():
    assert markdown.line(text("Ask @ada of max_ink_level, a@b.org")) == "Ask `@ada` of max_ink_level, a@b.org"
