import pytest

from bot.core.areas.codeowners import owned_paths


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("/engine/ @ada", ["/engine"]),
        ("engine/ @ada", ["engine"]),
        ("engine/audio/** @ada bo@example.org", ["/engine/audio"]),
        ("engine/* @ada", ["/engine"]),
        ("**/shaders @ada", ["/**/shaders"]),
        ("\ufeff/a/ @ada # why\r\n/b/ @bo\r\n", ["/a", "/b"]),
        (r"/level\ editor/ @ada", ["/level editor"]),
        ("* @all\n*.md @writers\n/docs/*.png @writers\n/ @all", []),
        ("# /engine/ @ada\n/unowned/\n/also/ # @nobody\n!/excluded @ada", []),
        ("[Sound][2] @audio\n/mixer/\n^[Optional]\n/unowned/\n/net/ @bo", ["/mixer", "/net"]),
    ],
)
def test_owned_paths(text, paths):
    assert list(owned_paths(text)) == paths


def test_a_path_has_the_owners_of_its_last_line_or_else_of_its_section():
    text = "/a/ @ada\n/b/ @bo @org/net\n[Sound] @org/sound\n/a/"
    assert list(owned_paths(text).items()) == [("/b", ["@bo", "@org/net"]), ("/a", ["@org/sound"])]
