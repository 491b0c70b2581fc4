"""What is derived is rebuilt only when its version changes, so the version has to follow the code."""

import ast
import hashlib
import importlib
from pathlib import Path

import pytest

# For each module that has a VERSION: that version, and the digest of the module with all of ours that it imports.
PINNED = {
    "bot.core.areas.moves": (7, "b0bd2fd21345"),
    "bot.core.areas.rules": (3, "e013d50b9cce"),
    "bot.core.index.pairs": (1, "5be589ad2eb6"),
    "bot.core.index.postings": (1, "65cf8bf85cb2"),
    "bot.core.links.examine": (2, "b65fe2fff041"),
}
ROOT = Path(__file__).parents[3]


def read(module):
    path = ROOT / (module.replace(".", "/") + ".py")
    return path.read_text() if path.exists() else None


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{name.name}" for name in node.names)


def meaning(node):
    """The code without its layout, comments, docstrings, imports and annotations, the same on every Python."""
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()) | ast.Constant(value="") | None:
            pass
        case list():
            for item in node:
                yield from meaning(item)
        case ast.AST():
            yield f"({type(node).__name__}"
            yield from meaning(
                [value for name, value in ast.iter_fields(node) if name not in {"annotation", "returns"}]
            )
            yield ")"
        case _:
            yield ascii(node)


def digest(module, read=read):
    trees, waiting = {}, [module]
    while waiting:
        name = waiting.pop()
        if name not in trees and (source := read(name)) is not None:
            trees[name] = ast.parse(source)
            waiting += imported(trees[name])
    return hashlib.sha256(" ".join(meaning([trees[name] for name in sorted(trees)])).encode()).hexdigest()[:12]


@pytest.mark.parametrize("module", PINNED)
def test_a_recogniser_changes_only_with_its_version(module):
    assert (importlib.import_module(module).VERSION, digest(module)) == PINNED[module], (
        f"Raise VERSION in {module}, and pin the new pair here. Keep the version only if no result can differ."
    )


def test_every_version_is_pinned():
    paths = [path for path in (ROOT / "bot").rglob("*.py") if "\nVERSION = " in path.read_text()]
    assert {".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths} == set(PINNED)


def test_the_digest_follows_imported_code_and_not_comments():
    def of(helper):
        return digest("finder", {"finder": "from words import UNDO", "words": helper}.get)

    assert of('UNDO = "revert"') == of('"""Words."""\nUNDO = (\n    "revert"  # git says so\n)')
    assert of('UNDO = "revert"') != of('UNDO = "rollback"')
