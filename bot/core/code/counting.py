"""Goes through one diff's files once, and counts the names on their changed lines."""

from collections import Counter
from collections.abc import Iterable

from bot.core.code.functions import functions_of
from bot.core.code.names import all_tokens, names_of
from bot.core.code.patches import FileDiff, Skip
from bot.core.code.roles import role_of
from bot.core.code.summary import FileSummary, Summary
from bot.core.code.surface import made_public

# These bound the memory that one commit takes. Files past the first limit are skipped.
MOST_TOKENS = 400_000
_MOST_FILES_KEPT = 20_000
_MOST_BYTES_HELD = 16 << 20
_MOST_FUNCTIONS_KEPT = 8


class NamesByToken(dict[bytes, tuple[bytes, ...]]):
    def __missing__(self, token: bytes) -> tuple[bytes, ...]:
        self[token] = found = names_of(token)
        return found


class Counted:
    """What one diff has."""

    def __init__(self, files: Iterable[FileDiff], names: NamesByToken) -> None:
        self.summary, self.skipped = Summary(), Counter[Skip]()
        self.functions, self.public = set[bytes](), set[bytes]()
        self.paths = set[str]()
        # The first of its source files and manuals, with their lines.
        self.sources: list[FileDiff] = []
        self.manuals: list[FileDiff] = []
        self._removed, self._added, self._held = Counter[bytes](), Counter[bytes](), 0
        self._in_documents, self._in_doubt = set[bytes](), set[bytes]()
        for file in files:
            self._read(file)
        # Those of a file that could be read on one side only. They may be on the other side too.
        self.in_doubt = {name for token in self._in_doubt for name in names[token]}
        # Every name on a changed line, with the change in its uses in source files.
        self.changes = changes = {name: 0 for token in self._in_documents for name in names[token]}
        net: dict[bytes, int] = self._added
        for token, count in self._removed.items():
            net[token] = net.get(token, 0) - count
        for token, change in net.items():
            for name in names[token]:
                changes[name] = changes[name] + change if name in changes else change

    def _read(self, file: FileDiff) -> None:
        role, old_role = role_of(file.path), role_of(file.old_path)
        if len(self._added) + len(self._removed) + len(self._in_documents) > MOST_TOKENS:
            file = FileDiff(file.path, file.old_path, None, skipped="too large")
        if skipped := file.skipped or (role == "generated" and ("binary" if file.hunks is None else "generated")):
            self.skipped[skipped] += 1
        removed, added = file.sides or (file.removed, file.added)
        for text, its_role, counts in ((removed, old_role, self._removed), (added, role, self._added)):
            if text and its_role == "source":
                counts.update(found := all_tokens(text))
                self._in_doubt.update(found if skipped else ())
            elif text and its_role != "generated":
                self._in_documents.update(all_tokens(text))
        if added and not skipped:
            self.public.update(made_public(file.path, added))
        if old_role in ("source", "manual") and self._held < _MOST_BYTES_HELD:
            (self.sources if old_role == "source" else self.manuals).append(file)
            self._held += len(removed) + len(added) + 500
        self._summarise(file, functions_of(file) if role == "source" else {})

    def _summarise(self, file: FileDiff, functions: dict[bytes, int]) -> None:
        summary, numbers = self.summary, [number for hunk in file.hunks or () for number in hunk[:4]]
        added, removed = sum(numbers[3::4]), sum(numbers[1::4])
        summary.added, summary.removed = summary.added + added, summary.removed + removed
        self.functions.update(functions)
        self.paths.update((file.path, file.old_path))
        if len(summary.files) >= _MOST_FILES_KEPT:
            summary.is_abridged = True
            return
        most = sorted(functions, key=functions.__getitem__, reverse=True)[:_MOST_FUNCTIONS_KEPT]
        named, blob = {name.decode(): functions[name] for name in most}, (file.blobs[1] or "")[:8]
        old_path, hunks = None if file.old_path == file.path else file.old_path, None if file.hunks is None else numbers
        summary.files.append(FileSummary(file.path, old_path, blob, added, removed, named, hunks))
