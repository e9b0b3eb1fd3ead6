"""The two tokenizations. A token is its (start, end) character offsets."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any

from pipeline.data.compounds import number_pieces

Offsets = list[tuple[int, int]]

_SPLIT_PIECE = re.compile(r"[-–~]|[^-–~]+")


@contextmanager
def _without_torch() -> Iterator[None]:
    """spaCy imports torch if it can, for trained pipelines. Its tokenizer has no use for that."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("torch", None)  # Python's mark for a module that is not to be found
    try:
        yield
    finally:
        if modules["torch"] is None:
            del modules["torch"]


@cache
def _english(hyphen_rule: bool) -> Any:
    with _without_torch():
        import spacy
        from spacy.lang.char_classes import HYPHENS

    language = spacy.blank("en")
    if not hyphen_rule:
        rules = [rule for rule in language.Defaults.infixes if HYPHENS not in rule]
        language.tokenizer.infix_finditer = spacy.util.compile_infix_regex(rules).finditer
    return language.tokenizer


def _words(text: str, hyphen_rule: bool) -> list[tuple[int, str]]:
    return [(token.idx, token.text) for token in _english(hyphen_rule)(text) if not token.is_space]


def split(text: str) -> Offsets:
    """NAQANet's tokens: every hyphen, en dash and tilde is a token of its own."""
    return [
        (start + piece.start(), start + piece.end())
        for start, word in _words(text, hyphen_rule=True)
        for piece in _SPLIT_PIECE.finditer(word)
    ]


def kept(text: str) -> Offsets:
    """The paper's tokens: compounds stay whole, unless they hold several numbers."""
    offsets: Offsets = []
    for start, word in _words(text, hyphen_rule=False):
        numbers = number_pieces(word)
        # Numbers that shared a token would always be given the same sign.
        inner = [edge for n in numbers for edge in n.span()] if len(numbers) > 1 else []
        edges = [start + edge for edge in sorted({0, *inner, len(word)})]
        offsets += pairwise(edges)
    return offsets


TOKENIZERS: dict[str, Callable[[str], Offsets]] = {"split": split, "kept": kept}
