"""What a diff breaks for those who upgrade."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import cache
from typing import NamedTuple

from bot.core.code import manifests, surface
from bot.core.code.audience import audience_of
from bot.core.code.declarations import (
    Declaration,
    Style,
    around,
    declarations,
    is_out_of_reach,
    owner_in,
    still_serves,
    style_of,
)
from bot.core.code.names import LONGEST, looks_like_code, may_be_secret, tokens
from bot.core.code.patches import FileDiff
from bot.core.code.renames import aliases
from bot.core.code.summary import Break
from bot.core.code.surface import DEFINED, DOCUMENTED, PASSED, Surface

_EXPORTS_ALL = re.compile(rb"(?:::|import |export )\*")
_OWN_LINE = re.compile(rb'"(?<=  ")([a-z]+_\w+)",\r?\n *r?#?"(\s*[A-Z][a-z]+ )?')
_FOR_TESTS = re.compile(rb"(?i)(?:^|[-_])test(?:ing)?[-_]")


class Found(NamedTuple):
    """With the name on its changed lines and the file, by which a merge's commit is found."""

    name: bytes
    path: str
    what: Break


def breaks(
    files: Sequence[FileDiff], gone: Set[bytes], renames: Mapping[bytes, bytes], is_noted: Callable[[bytes], bool]
) -> list[Found]:
    """The most telling first. `is_noted` knows all that `made_public` has ever given."""
    diff, found = _Diff(files, gone, renames, is_noted), dict[object, Found]()
    for file in diff.files:
        for name, what in diff.breaks_in(file) if file.blobs[0] else ():
            if not any(map(may_be_secret, tokens(name))) and len(name) <= LONGEST and not _FOR_TESTS.search(name):
                # Several manifests may state one minimum, each in its own words.
                found.setdefault(what.now if what.kind == "minimum" else name, Found(name, file.path, what))
    return sorted(found.values(), key=lambda each: _rank(each.what))


def _rank(found: Break) -> tuple[object, ...]:
    """Minimums, then flags and packages, then what says most without its file."""
    kind, name, now, file = found
    return kind != "minimum", "-" not in name, not now, kind != "removed", bool(file), kind, name


class _Diff:
    def __init__(
        self,
        files: Sequence[FileDiff],
        gone: Set[bytes],
        renames: Mapping[bytes, bytes],
        is_noted: Callable[[bytes], bool],
    ) -> None:
        self._gone, self._renames, self._is_noted = gone, renames, is_noted
        self.files = shipped = [file for file in files if file.hunks and audience_of(file.old_path) == "shipped"]
        # Those that have left the code, and that users may have met.
        self._known = {name for mark in (DEFINED, PASSED, DOCUMENTED) for name in gone if is_noted(mark + name)}
        # What the added lines have may only have moved. Few diffs need to know.
        self._written = cache(lambda: _names(b"".join(file.added for file in shipped)))
        self._declarations = cache(lambda: _new_declarations(shipped))
        self._new_keywords = cache(lambda: {name for file in shipped for name, _ in _OWN_LINE.findall(file.added)})
        self._exports = cache(lambda: {name for file in shipped for name in surface.exports(file.path, file.added)})

    def breaks_in(self, file: FileDiff) -> Iterator[tuple[bytes, Break]]:
        removed, added, path = file.removed, file.added, file.old_path
        yield from self._flags(removed, added)
        yield from self._keywords(removed, added)
        if self._known:
            yield from self._known_to_users(removed)
        style, is_manifest = style_of(path), manifests.is_manifest(path)
        if is_manifest:  # a workspace that is not published sets the minimums of members that are
            for key, version in manifests.raised_minimums(file):
                if "/" not in path or not Surface(path, self._is_noted).is_private:
                    yield key, Break("minimum", key.decode(), version.decode())
        if not (style or is_manifest) or (place := Surface(path, self._is_noted)).is_private:
            return
        if is_manifest:
            yield from self._of_a_manifest(file)
        if (exported := place.exports_among(removed)) and not _EXPORTS_ALL.search(added):
            yield from (self._removal(n) for n in exported - _names(added) if not self._is_offered_anew(n))
        if style:
            yield from self._declared(file, style, place)

    def _is_offered_anew(self, name: bytes) -> bool:
        return name in self._declarations() or name in self._exports()

    def _removal(self, name: bytes, dashes: str = "", heir: bytes | None = None) -> tuple[bytes, Break]:
        now = heir or self._renames.get(name)
        return name, Break("removed", dashes + name.decode(), dashes + now.decode() if now else None)

    def _flags(self, removed: bytes, added: bytes) -> Iterator[tuple[bytes, Break]]:
        """One whose definition goes is gone, even if a script or a comment still has it."""
        heirs = aliases(removed)
        defined = surface.defined_flags(removed)
        lost = {name for name in defined if name in self._gone or not self._written().issuperset(tokens(name))}
        for name in lost:
            yield self._removal(name, "--", None if heirs.get(name) in lost else heirs.get(name))
        for name, heir in aliases(added).items():
            if name not in heirs and b'%s"' % name in removed:
                yield name, self._removal(name, "--", heir)[1]._replace(kind="deprecated")

    def _keywords(self, removed: bytes, added: bytes) -> Iterator[tuple[bytes, Break]]:
        """A string on a line of its own defines an instruction or a key, while other code may keep the word."""
        for name, description in _OWN_LINE.findall(removed):
            is_explained = description or self._is_noted(DOCUMENTED + name)
            if is_explained and b'"%s"' % name not in added and name not in self._new_keywords():
                yield self._removal(name)

    def _known_to_users(self, removed: bytes) -> Iterator[tuple[bytes, Break]]:
        noted = self._is_noted
        for name in self._known & _names(removed):
            is_passed = noted(PASSED + name)
            # A program passes other programs' flags with their dashes, and often defines its own without.
            if noted(DEFINED + name) or (is_passed and (noted(DOCUMENTED + name) or b'"%s"' % name in removed)):
                yield self._removal(name, "--")
            elif looks_like_code(name) and noted(DOCUMENTED + name):
                yield self._removal(name)

    def _of_a_manifest(self, file: FileDiff) -> Iterator[tuple[bytes, Break]]:
        if file.blobs[1]:
            for name in manifests.features(file.path, file.removed) - manifests.features(file.path, file.added):
                yield name, self._removal(name)[1]._replace(kind="feature")
        elif (package := manifests.package_name(file.removed)) and package not in self._written():
            yield self._removal(package)

    def _declared(self, file: FileDiff, style: Style, place: Surface) -> Iterator[tuple[bytes, Break]]:
        def is_public(each: Declaration, heading: bytes) -> bool:
            if each.is_a_member and not each.has_an_export_macro:
                return not is_out_of_reach(style, heading) and place.offers_member(each.name, owner_in(heading))
            return each.has_an_export_macro or place.offers(each.name)

        def told(name: bytes, found: Break) -> tuple[bytes, Break]:
            return name, found if looks_like_code(name) else found._replace(file=file.old_path.rpartition("/")[2])

        for hunk in file.hunks or ():
            if (pair := around(style, hunk)) and is_public(pair[0], b"") and not still_serves(style, *pair):
                yield told(pair[0].name, Break("signature", pair[0].name.decode()))
            for old in declarations(style, hunk.removed) if hunk.removed else ():
                name = old.name
                if not is_public(old, hunk.heading):
                    continue
                if successors := self._declarations().get(name):
                    if not any(still_serves(style, old, new) for new in successors):
                        yield told(name, Break("signature", name.decode()))
                elif name in self._gone or (style.shows_all and self._is_withdrawn(name, file)):
                    yield told(*self._removal(name))

    def _is_withdrawn(self, name: bytes, file: FileDiff) -> bool:
        """Its declaration is gone, but the word is still in the code. A macro may have come to declare it."""
        if self._is_offered_anew(name):
            return False
        is_inner_now = re.search(rb"(?:fn|struct|enum|trait|type) %s\b" % name, file.added)
        return bool(is_inner_now) or not looks_like_code(name) or name not in self._written()


def _new_declarations(files: Sequence[FileDiff]) -> dict[bytes, list[Declaration]]:
    found = defaultdict(list)
    for file in files:
        if style := style_of(file.path):
            for each in (each for hunk in file.hunks or () for each in declarations(style, hunk.added)):
                found[each.name].append(each)
    return found


def _names(lines: bytes) -> set[bytes]:
    return {token.strip(b"-") for token in set(tokens(lines))}
