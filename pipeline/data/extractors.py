"""The ways to find numbers."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

from word2number import w2n

from pipeline.data.phrases import Found, read_phrases

Extractor = Callable[[str], tuple[Found, ...]]

_WORD_VALUES: dict[str, int] = {
    word: value for word, value in w2n.american_number_system.items() if word != "point"
}
_BELOW_TWENTY = {word: value for word, value in _WORD_VALUES.items() if value < 20}
_INTEGER = re.compile(r"[+-]?\d+")
_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)")


def _words_between(low: int, high: int) -> str:
    words = (word for word, value in _WORD_VALUES.items() if low <= value <= high)
    return f"(?:{'|'.join(words)})"


# word2number adds up whatever it is given ("fifty-fifty" is 100), so it sees only these forms.
_TO_99 = f"(?:{_words_between(20, 90)}(?:-{_words_between(1, 9)})?|{_words_between(1, 19)})"
_TO_999 = f"(?:{_words_between(1, 9)}-hundred(?:(?:-and)?-{_TO_99})?|{_TO_99})"
_SPELLED = f"zero|{_TO_999}-(?:thousand|million|billion)|{_TO_999}"
_DASHES = "-–—~"
_PART = re.compile(
    rf"(?<![^{_DASHES}])(?:(?P<spelled>(?ai:{_SPELLED}))|\d[\d,]*(?:\.\d*)?|\.\d+)(?![^{_DASHES}])"
)


@lru_cache(maxsize=2**16)
def naqanet_numbers(token: str) -> tuple[Found, ...]:
    """An integer, or a lower-case word from zero to nineteen."""
    bare = token.replace(",", "")
    if bare in _BELOW_TWENTY:
        return (Found(Decimal(_BELOW_TWENTY[bare]), 0, len(token)),)
    return (Found(Decimal(bare), 0, len(token)),) if _INTEGER.fullmatch(bare) else ()


@lru_cache(maxsize=2**16)
def paper_numbers(token: str) -> tuple[Found, ...]:
    """A decimal or a number in words, or else each such part of a compound ("13-yard")."""
    bare = token.replace(",", "")
    if _DECIMAL.fullmatch(bare):
        return (Found(Decimal(bare), 0, len(token)),)
    return tuple(
        Found(Decimal(_value_of(part)), part.start(), part.end()) for part in _PART.finditer(token)
    )


def _value_of(part: re.Match[str]) -> int | str:
    return w2n.word_to_num(part[0]) if part["spelled"] else part[0].replace(",", "")


def extended_numbers(text: str) -> tuple[Found, ...]:
    """Also numbers of several words, scale words, ordinals, money and negative numbers."""
    return read_phrases(text)


EXTRACTORS: dict[str, Extractor] = {
    "naqanet": naqanet_numbers,
    "paper": paper_numbers,
    "extended": extended_numbers,
}
# These are given a whole text, and the others one token at a time.
ACROSS_TOKENS = {extended_numbers}
