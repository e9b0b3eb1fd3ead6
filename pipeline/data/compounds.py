"""Finds the pieces of a hyphenated word that are numbers, as the 13 of "13-yard"."""

import re
from functools import lru_cache

from word2number import w2n

WORD_VALUES: dict[str, int] = {
    word: value for word, value in w2n.american_number_system.items() if word != "point"
}


def _words_between(low: int, high: int) -> str:
    words = (word for word, value in WORD_VALUES.items() if low <= value <= high)
    return f"(?:{'|'.join(words)})"


# word2number adds up whatever it is given ("fifty-fifty" is 100), so it sees only these forms.
_TO_99 = f"(?:{_words_between(20, 90)}(?:-{_words_between(1, 9)})?|{_words_between(1, 19)})"
_TO_999 = f"(?:{_words_between(1, 9)}-hundred(?:(?:-and)?-{_TO_99})?|{_TO_99})"
_SPELLED = f"zero|{_TO_999}-(?:thousand|million|billion)|{_TO_999}"
_DASHES = "-–—~"
_PIECE = re.compile(
    rf"(?<![^{_DASHES}])(?:(?P<spelled>(?ai:{_SPELLED}))|\d[\d,]*(?:\.\d*)?|\.\d+)(?![^{_DASHES}])"
)


@lru_cache(maxsize=2**16)
def number_pieces(word: str) -> tuple[re.Match[str], ...]:
    """In order. One that is written in words has the group `spelled`."""
    return tuple(_PIECE.finditer(word))
