"""The name of every file and folder, for finding those that a pattern may match."""

from collections.abc import Iterator

from bot.core.commits.paths import folded


class Names:
    """They are kept as one text, which is small and is searched at once."""

    def __init__(self, joined: str = "") -> None:
        """`joined` has them as written, with slashes between."""
        both_ways = map("\0".join, zip(folded(joined).split("/"), joined.split("/"), strict=True))
        self._text = f"/{'/'.join(both_ways)}/"

    def having(self, literal: str) -> Iterator[tuple[str, str]]:
        """Every name that contains the text, and perhaps more: folded, and as written."""
        text, end = self._text, 0
        while 0 < (at := text.find(literal, end + 1)) < len(text):
            start, end = text.rindex("/", 0, at) + 1, text.index("/", at)
            name, _, written = text[start:end].partition("\0")
            yield name, written
