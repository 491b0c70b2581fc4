import pytest

from bot.core.errors import QuestionError
from bot.core.language.typed_text import Word, split_words


@pytest.mark.parametrize(("mention", "name"), [("<#C1|amd>", "#amd"), ("<!subteam^S1|@amd>", "amd")])
def test_a_channel_or_group_stands_for_its_name(mention, name):
    assert split_words(f"{mention} 7d") == [Word(name), Word("7d")]


@pytest.mark.parametrize("mention", ["<#C1|>", "<#C1>", "<#G1| >", "<!subteam^S1>", "<!subteam^S1|>"])
def test_one_with_no_name_is_refused_and_not_left_out(mention):
    with pytest.raises(QuestionError, match="which area that channel"):
        split_words(f"{mention} 7d")
