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
    assert owned_paths(text) == paths
