"""Reads a list or an object back from the text that JSON, Python or NumPy made of it."""

import ast
import re
import warnings
from contextlib import suppress
from typing import Any

from pipeline.core.errors import UserError
from pipeline.data import files, limits

# Neither "(1990)" nor "[1,200]" is a list.
_START = re.compile(r"""(?!\[\d{1,3}(?:,\d{3})+\]$)(?:[\[{]|\(['"]|\(np\.|array\()""")
_ITEM_END = re.compile(
    r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[\w.\])}])(\s++(?![,:\])}]))?""", re.DOTALL
)


def from_text(text: str) -> Any:
    """The value that the text spells, with numbers as text. Any other text is itself."""
    source = text.strip()
    if not _START.match(source) or len(source) > limits.PASSAGE_CHARACTERS:
        return text
    with suppress(UserError, ValueError):
        (value,) = files.parse_json(source)
        return value
    # NumPy puts only space between items, and Python would join two such strings into one.
    source = _ITEM_END.sub(lambda end: end[1] + ("," if end[2] else ""), source)
    try:
        with warnings.catch_warnings(action="ignore"):  # of an unknown escape
            (value,) = _value(ast.parse(f"[{source}]", mode="eval").body)
        return value
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return text


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return list(map(_value, items))
        case ast.Dict(keys, values):
            return {str(_value(k)): _value(v) for k, v in zip(keys, values, strict=True)}
        case ast.Call(ast.Name("array") | ast.Attribute(ast.Name("np")), [inner]):
            return _value(inner)
        case ast.Constant(None) | ast.Name("nan"):
            return None
        case ast.Constant(str() | int() | float() as value):
            return str(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return str(-value)
    raise ValueError("not a literal")
