"""Reads one Python file without running it: what it does, what it imports and what it names."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from pipeline.core.memo import remembered

_MESSAGE_CALLS = ("UserError", "unknown", "warn", "print")
_NO_MEANING = ("ctx", "kind", "type_comment", "type_ignores", "simple")
_LONGEST_FILE_NAME = 200


class ParsedModule(NamedTuple):
    digest: str
    imports: list[str]  # names that may be modules
    strings: list[str]  # literals that may name files


@cache
def read_source(content: bytes, package: str) -> ParsedModule:
    """Remembered, since every command and stage asks this of a hundred files."""
    key = ["source", _own_version(), hashlib.sha256(content).hexdigest(), package]
    return ParsedModule(*remembered(key, lambda: _parse(content, package)))


@cache
def _own_version() -> str:
    return short_digest(Path(__file__).read_bytes())


def _parse(content: bytes, package: str) -> ParsedModule:
    """A file that does not parse counts by its bytes, and fails only where it is imported."""
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):
        return ParsedModule(short_digest(content), [], [])
    imports, strings = set[str](), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            imports.update([module, *(f"{module}.{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.add(node.value)
    digest = short_digest(" ".join(_tokens(tree)).encode())
    names = (text for text in strings if len(text) <= _LONGEST_FILE_NAME and text.isprintable())
    return ParsedModule(digest, sorted(imports), sorted(names))


def short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _is_text(node: object) -> bool:
    literal = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return literal or isinstance(node, ast.JoinedStr)


def _is_idle(child: object, parent: ast.AST) -> bool:
    """Whether this part of `parent` is a docstring or the wording of a message."""
    if isinstance(child, ast.Expr):
        return isinstance(child.value, ast.Constant)
    if isinstance(parent, ast.Call) and isinstance(parent.func, ast.Name):
        return parent.func.id in _MESSAGE_CALLS and _is_text(child)
    # Some releases of Python put empty pieces in an f-string.
    return isinstance(parent, ast.JoinedStr) and getattr(child, "value", None) == ""


def _tokens(node: object) -> Iterator[str]:
    """The code as tokens that are the same however it is laid out, quoted or bracketed.

    Empty fields give none. That keeps the tokens the same across Python's releases, which add
    fields, where `ast.dump` differs.
    """
    if isinstance(node, ast.Constant):
        yield ascii(node.value)
    elif not isinstance(node, ast.AST):
        yield ascii(node)
    else:
        yield f"{type(node).__name__}("
        for name, value in sorted(ast.iter_fields(node), key=lambda field: field[0]):
            children = value if isinstance(value, list) else [value]
            if name not in _NO_MEANING and value is not None:
                for child in (child for child in children if not _is_idle(child, node)):
                    yield name
                    yield from _tokens(child)
        yield ")"
