"""The evidence that a name is public. It is noted as lines are added, and most of it holds for good."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from bot.core.code.audience import audience_of
from bot.core.code.manifests import is_manifest, is_unpublished
from bot.core.code.names import looks_like_code, names_of, tokens
from bot.core.code.patches import FileDiff
from bot.core.code.summary import Break

# Before a name: someone passes it with dashes; an option's definition has it; a guide has it, or bindings give it to
# another language; an example uses it, or a test that stands outside its crate.
PASSED, DEFINED, DOCUMENTED, USED = b"p:", b"f:", b"d:", b"u:"
# Before the hash of a path: a package that is not for users; a header that an example includes; a module whose parent
# offers all of it. Before that and a name: a module that exports the name; one whose parent exports it from there.
_PRIVATE, _INCLUDED, _OPEN, _EXPORTS, _HANDS_UP = b"x:", b"i:", b"m:", b"e:", b"h:"

_PASSED = re.compile(rb"--(?=[a-z])(?<![\w(-]--)(\w*(?:[-_]\w+)+)")
_CODE_SPAN = re.compile(rb"`+([^`\n]{3,200})`")
_SETTING = re.compile(rb"-D([A-Z]\w+)")
_CALLED = re.compile(rb"[.:]([a-z]\w*+)\(")
_INCLUDE = re.compile(rb'#include [<"]([\w/.-]+)')
_BOUND = re.compile(rb'\.(?:def\w*|value)\(\s*"([A-Za-z]\w+)"')
_QUOTED_FLAG = re.compile(rb'"(?:--([a-z][\w.-]*+)|([a-z][a-z\d_]*+[.-][\w.-]*\w))["/=]')
_DEFINES = re.compile(
    rb'(?:(?:\b(?:opt|list|alias)|Registration)<[^;"]*'
    rb"|(?:[Ff]lag|[Oo]ption|Pass\b|add_argument|addArgument|Arg::new|\blong)[\w. ]*)"
    rb'[(<=]\s*(?:&[\w.]+, *)?(?:"-\w", *)?$'
)
_LEAD = 160

_HIDDEN = re.compile(r"(?:^|[/_])(?:internal|private|detail|impl)s?[/_.]|(?:^|/)_(?!_init__)")
_FACE = re.compile(r"(?:^|/)(?:lib\.rs|mod\.rs|__init__\.pyi?|index\.[mc]?[jt]s)$")
_SCRIPTS_EXPORTS = re.compile(
    rb"\n(?:from \.[\w.]* import (?:\([^)]*|.*)|export (?:type )?\{[^}]*|__all__ \+?= [\[(][^\])]*)"
)
# A hunk in the middle of a long list does not show what list it is.
_LISTED = re.compile(rb"""\n {2,4}(?:["']?\w+["']?,[ \r]?)+(?=\n|\Z)""")
_RUSTS_EXPORTS = re.compile(rb"\npub use (?:self::|crate::)?(\w+)([^;]*)")
_EXPORTED_NAME = re.compile(rb"""\b([A-Za-z]\w*+)["']?\s*(?:[,}]|\Z)""")
_OPENED = re.compile(rb"\npub (?<!hidden\)\]\npub )(?:mod (\w+)|use (?:\w+::)*(\w+)::\*)")
_SAYS_INTERNAL = re.compile(rb"\n//!.*\b(?:[Ii]nternal[- ](?:only|crate|dependency)|not intended (?:for|to be used))")


def made_public(path: str, added: bytes) -> Iterator[bytes]:
    """The evidence that these lines give."""
    audience, passed = audience_of(path), _PASSED.findall(added)
    yield from _marked(PASSED, passed)
    if audience == "guide":
        quoted = set(tokens(b" ".join(_CODE_SPAN.findall(_SETTING.sub(rb"`\1`", added)))))
        yield from _marked(DOCUMENTED, [*passed, *_SETTING.findall(added), *(n for t in quoted for n in names_of(t))])
    elif audience == "example":
        yield from _marked(USED, tokens(added))
        yield from (_key(_INCLUDED, header.decode()) for header in _INCLUDE.findall(added))
    elif audience == "shipped":
        yield from _marked(DEFINED, defined_flags(added))
        yield from _standing(path, added)
        if path.endswith(".rs"):
            yield from _of_a_crate(path, added)
        elif is_a_face(path):
            yield from _marked(_key(_EXPORTS, _module_of(path)), [*exports(path, added), *_listed(added)])
        elif "bind" in path:
            yield from _marked(DOCUMENTED, _BOUND.findall(added))
    elif path.endswith(".rs") and "/tests/" in f"/{path}" and "/src/" not in f"/{path}":
        yield from _marked(USED, _CALLED.findall(added))


def _of_a_crate(path: str, added: bytes) -> Iterator[bytes]:
    for child, rest in _RUSTS_EXPORTS.findall(added):
        names = _EXPORTED_NAME.findall(rest)
        yield from _marked(_key(_HANDS_UP, f"{_module_of(path)}/{child.decode()}"), names)
        yield from _marked(_key(_EXPORTS, _module_of(path)), names)


def withdrawn(files: Iterable[FileDiff]) -> Iterator[bytes]:
    """A package can come to be published, and a module to be closed."""
    for file in files:
        if file.old_path.endswith(".rs") or is_manifest(file.old_path):
            before = _standing(file.old_path, file.removed)
            yield from before and before - _standing(file.path, file.added)


def _standing(path: str, lines: bytes) -> set[bytes]:
    if not path.endswith(".rs"):
        return {_key(_PRIVATE, _package_of(path))} if is_manifest(path) and is_unpublished(lines) else set()
    found = {_key(_OPEN, f"{_module_of(path)}/{(own or other).decode()}") for own, other in _OPENED.findall(lines)}
    if path.endswith("lib.rs") and _SAYS_INTERNAL.search(lines):
        found.add(_key(_PRIVATE, _package_of(path)))
    return found


def _listed(lines: bytes) -> list[bytes]:
    return tokens(b"".join(_LISTED.findall(lines)))


def inherited(found: Break) -> list[bytes]:
    """A flag's new name is a flag too, though the rest of its definition may stand on lines that stay."""
    return [DEFINED + found.now[2:].encode()] if found.now and found.now.startswith("--") else []


def defined_flags(lines: bytes) -> set[bytes]:
    """The strings that come first in what looks like the definition of an option or a pass."""
    found = set()
    for flag in _QUOTED_FLAG.finditer(lines):
        lead = lines[max(0, flag.start() - _LEAD) : flag.start()]
        if _DEFINES.search(lead.rpartition(b";")[2]):
            found.add(flag[1] or flag[2])
    return found


def exports(path: str, lines: bytes) -> set[bytes]:
    """The names that a module takes from others and offers as its own."""
    if path.endswith(".rs"):
        statements = [rest for _, rest in _RUSTS_EXPORTS.findall(lines)]
    else:
        statements = _SCRIPTS_EXPORTS.findall(lines) if is_a_face(path) else []
    return {name for each in statements for name in _EXPORTED_NAME.findall(each) if name != b"self"}


@lru_cache(1 << 15)
def is_a_face(path: str) -> bool:
    """The file that stands for its folder."""
    return _FACE.search(path) is not None


class Surface:
    """What the evidence so far says of one shipped file."""

    def __init__(self, path: str, is_noted: Callable[[bytes], bool]) -> None:
        self._path, self._is_noted = path, is_noted
        self.is_private = is_noted(_key(_PRIVATE, _package_of(path)))
        self._is_hidden = _HIDDEN.search(path) is not None

    @property
    def is_whole(self) -> bool:
        """Whether users can reach all that it declares."""
        path = self._path
        if self._is_hidden:
            return False
        if path.endswith(".rs"):
            return self._is_open(_module_of(path))
        if is_a_face(path):
            return path.count("/") <= (path.startswith(("src/", "lib/")) + path.endswith((".py", ".pyi")))
        parts = path.split("/")
        ends = ("/".join(parts[start:]) for start in range(len(parts)))
        return "include" in parts or any(self._is_noted(_key(_INCLUDED, end)) for end in ends)

    def exports_among(self, lines: bytes) -> set[bytes]:
        found = exports(self._path, lines)
        if is_a_face(self._path):
            key = _key(_EXPORTS, _module_of(self._path))
            found.update(name for name in _listed(lines) if self._is_noted(key + name))
        return found if found and self.is_whole else set()

    def offers(self, name: bytes) -> bool:
        """A function or a type that it declares outside any other."""
        if self.is_whole or self._is_exported(name):
            return True
        return self._may_be_used(name) and (looks_like_code(name) or self._is_noted(USED + self._namesake))

    def offers_member(self, name: bytes, owner: bytes | None) -> bool:
        """Where a hunk does not show whose it is, it goes with the type that the file is named after."""
        owner = owner or self._namesake
        if self._path.endswith(".rs"):  # a method is often `pub` where its type is not
            is_used = self._is_noted(USED + name) and (looks_like_code(name) or self._is_noted(USED + owner))
            return is_used and (self.is_whole or self._is_exported(owner))
        if self.is_whole or self._is_exported(owner):
            return True
        return self._may_be_used(name) and self._is_noted(USED + owner)

    @property
    def _namesake(self) -> bytes:
        stem = _module_of(self._path).rpartition("/")[2]
        return "".join(part[:1].upper() + part[1:] for part in stem.split("_")).encode()

    def _may_be_used(self, name: bytes) -> bool:
        """Of Rust, the modules have said all."""
        is_known = self._is_noted(USED + name) or self._is_noted(DOCUMENTED + name)
        return is_known and not self._is_hidden and not self._path.endswith(".rs")

    def _is_open(self, module: str) -> bool:
        parent, _, name = module.rpartition("/")
        return name == "src" or (self._is_noted(_key(_OPEN, module)) and self._is_open(parent))

    def _is_exported(self, name: bytes) -> bool:
        module, is_rust = _module_of(self._path), self._path.endswith(".rs")
        while parent := module.rpartition("/")[0]:
            key = _key(_HANDS_UP, module) if is_rust else _key(_EXPORTS, parent)
            if self._is_noted(key + name) and (self._is_open(parent) if is_rust else not _HIDDEN.search(f"{parent}/")):
                return True
            module = parent
        return False


def _module_of(path: str) -> str:
    return path.rpartition("/" if is_a_face(path) else ".")[0]


def _package_of(path: str) -> str:
    folder, src, _ = f"/{path}".partition("/src/")
    return folder[1:] if src else path.rpartition("/")[0]


def _key(mark: bytes, path: str) -> bytes:
    """A module goes by its package's name and the end of its path, since a move adds no lines to note."""
    if mark in (_OPEN, _EXPORTS, _HANDS_UP):
        package, src, inner = f"/{path}".partition("/src/")
        path = "/".join([package.rpartition("/")[2], *inner.split("/")[-2:]]) if src else path
    return b"%s%x:" % (mark, zlib.crc32(path.encode()))


def _marked(mark: bytes, names: Iterable[bytes]) -> list[bytes]:
    return [mark + name for name in set(names) if names_of(name)]
