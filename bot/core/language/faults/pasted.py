"""The file that a compiler, a debugger or a test runner means by what it prints."""

import re

from bot.core.language.vocabulary import Vocabulary

_FILE_NAME = re.compile(r".*\.[^\W\d]\w*")
# After a file: `:212:3`, `#L212-L215`, `(212)`, `::TestA::test_b[x]`.
_POSITION = re.compile(r"(?<=\w)(?::L?\d[\d:-]*(?::\w+)?|#L\d[\w-]*|\(\d+\)|(?<=\.py)::.*|(?<=\.rs)::.*)$")
# Before a path that is not the repository's own.
_ELSEWHERE = re.compile(r"^(?:file://|[a-z]:(?=/)|~(?=/)|(?:\.\./)*\.\.(?=/)|@?[\w-]*/(?=/))", re.IGNORECASE)
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_MOST_SEGMENTS = 24


def pasted_path(text: str, vocabulary: Vocabulary) -> str | None:
    """A path that the history has, or the file that a position was given in."""
    is_a_file = _FILE_NAME.fullmatch(text)
    if "*" in text or ((is_a_file or "/" in text) and vocabulary.is_path(text)):
        return text
    if re.fullmatch(r"\.[^\W\d]\w*", text):
        return "*" + text if vocabulary.is_path("*" + text) else None
    file = _POSITION.sub("", text.replace("\\", "/"))
    path = _ELSEWHERE.sub("", file)
    for candidate in _spellings(path):
        if found := _known_end(candidate, vocabulary):
            return found
    if file != text and _FILE_NAME.fullmatch(file):
        return file
    return _file_of_a_test(text, vocabulary)


def _spellings(path: str) -> list[str]:
    """Build systems name a test after its file or its folder: `a.sql.test`, `//lib/io:file_test`."""
    folder, colon, target = path.rpartition(":")
    if colon and folder.startswith("/"):
        return [f"{folder}/{target}", f"{folder}/{target}.*", folder]
    stem = re.sub(r"\.(?:test|o|obj)$", "", path)
    return [path, stem] if stem != path and _FILE_NAME.fullmatch(stem) else [path]


def _known_end(path: str, vocabulary: Vocabulary) -> str | None:
    """The longest end of the path that the history has. A folder that is yet to come is not cut down to another."""
    segments = [segment for segment in path.split("/") if segment][-_MOST_SEGMENTS:]
    is_a_file, is_absolute = bool(_FILE_NAME.fullmatch(path)), path.startswith("/")
    if not segments or not (is_a_file or len(segments) > 1) or not vocabulary.is_path(segments[-1]):
        return None
    if vocabulary.is_path(path):
        return path
    ends = ["/".join(segments[start:]) for start in range(len(segments))]
    is_foreign = not vocabulary.is_path("/" + segments[0])
    if is_a_file or (is_absolute and is_foreign and len(segments) > 3):
        for end in ends if is_foreign else ends[:-1]:
            if vocabulary.is_path("/" + end):
                return "/" + end
    if is_a_file and (is_foreign or len(segments) > 3) and (is_absolute or len(segments) > 2):
        return next(filter(vocabulary.is_path, ends))
    return None


def _file_of_a_test(text: str, vocabulary: Vocabulary) -> str | None:
    """For a test that no message names: `BufferViewTest.Reshape`, `tests.test_io.ReadTest.test_empty`."""
    parts = re.split(r"[./#]|::", text)
    if len(parts) < 2 or "test" not in text.lower() or text.endswith("/") or _POSITION.search(text):
        return None
    names = (part for part in parts if "test" in part.lower() and len(part) > len("testing"))
    stems = (stem for name in names for stem in dict.fromkeys((name, _HUMP.sub("_", name).lower())))
    if "/" not in text and vocabulary.is_phrase(text):
        return None
    return next((f"{stem}.*" for stem in stems if stem != text and vocabulary.is_path(f"{stem}.*")), None)
