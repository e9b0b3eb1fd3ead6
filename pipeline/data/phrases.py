"""Reads numbers from running text, where one number may take several words."""

import re
from collections.abc import Iterator
from decimal import MAX_PREC, Decimal, localcontext
from typing import NamedTuple

from word2number import w2n

_CARDINALS = {
    word: value
    for word, value in w2n.american_number_system.items()
    if word != "point" and value < 100
}
_SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}
_IRREGULAR = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
_ORDINALS = {
    _IRREGULAR.get(word, re.sub("y$", "ie", word) + "th"): word for word in _CARDINALS | _SCALES
}
# Only after a currency sign: "5m" alone is as likely to be metres.
_MONEY_SCALES = {"k": 1000, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
_LEXEME = re.compile(
    r"""
    (?P<minus>(?<![^\s(\[=:])(?<![\d%]\s)[-−])?  # not the dash of "20-10" or "20 -10"
    (?P<currency>[$£€¥₹])?
    (?P<digits>\d{1,3}(?:,\d\d)*(?:,\d{3})+(?!\d)(?:\.\d+)? | \d+(?:\.\d+)? | (?<![\w.])\.\d+)
    (?P<suffix>[^\W\d_]*)
    | [^\W\d_]\w* | ,
    """,
    re.VERBOSE,
)
_JOINING = re.compile(r"\s*|[-‐‑]")


class _Word(NamedTuple):
    text: str  # in lower case, and an ordinal as its cardinal
    start: int
    end: int
    figure: Decimal | None = None


_BREAK = _Word("", 0, 0)


class _Read(NamedTuple):
    value: Decimal
    stop: int  # the first word after the number


def _words(text: str) -> Iterator[_Word]:
    """With a break wherever a number cannot go on: at punctuation, and after an ordinal."""
    end = 0
    for match in _LEXEME.finditer(text):
        if not _JOINING.fullmatch(text, end, match.start()):
            yield _BREAK
        end, word = match.end(), match[0].lower()
        if match["digits"]:
            yield _figure(match)
        else:
            yield _Word(_ORDINALS.get(word, word), match.start(), end)
        if word in _ORDINALS or match["suffix"]:
            yield _BREAK


def _figure(match: re.Match[str]) -> _Word:
    value, suffix = Decimal(match["digits"].replace(",", "")), match["suffix"].lower()
    scale = (_SCALES | _MONEY_SCALES if match["currency"] else _SCALES).get(suffix)
    end = match.end() if scale or suffix in ("st", "nd", "rd", "th") else match.end("digits")
    return _Word("", match.start(), end, value * (scale or 1) * (-1 if match["minus"] else 1))


class _Reader:
    def __init__(self, text: str) -> None:
        self.words = [*_words(text), _BREAK]

    def _text(self, at: int, count: int = 1) -> str:
        return " ".join(word.text for word in self.words[at : at + count])

    def _small(self, at: int) -> _Read | None:
        """What a scale word can follow."""
        word = self.words[at]
        if word.figure is not None:
            return _Read(word.figure, at + 1)
        for words, worth in ((["half", "a"], Decimal("0.5")), (["a"], Decimal(1))):
            after = at + len(words)
            if self._text(at, len(words)).split() == words and self._is_scale(after):
                return _Read(worth, after)
        if word.text not in _CARDINALS:
            return None
        value, stop = Decimal(_CARDINALS[word.text]), at + 1
        if value >= 20 and 0 < _CARDINALS.get(self._text(stop), 0) < 10:
            value, stop = value + _CARDINALS[self._text(stop)], stop + 1
        if self._text(stop, 3) == "and a half":
            return _Read(value + Decimal("0.5"), stop + 3)
        return _Read(value, stop)

    def _is_scale(self, at: int) -> bool:
        return self._text(at) in _SCALES or self._text(at) == "dozen"

    def read(self, at: int, scales: tuple[str, ...] = tuple(_SCALES)) -> _Read | None:
        """The longest number from `at` that uses only these scale words, the largest first."""
        if not scales:
            small = self._small(at)
            if small and self._text(small.stop) == "dozen":
                return _Read(small.value * 12, small.stop + 1)
            return small
        head = self.read(at, scales[1:])
        if head is None or self._text(head.stop) != scales[0]:
            return head
        scale = _SCALES[scales[0]]
        whole = _Read(head.value * scale, head.stop + 1)
        link = self._text(whole.stop)
        rest = whole.stop + (link in ("and", ","))
        spelled = self.words[at].figure is None and self._text(rest) in _CARDINALS
        tail = self.read(rest, scales[1:]) if spelled else None
        if tail is None or tail.value >= scale or (link == "," and tail.value < 100):
            return whole
        # "Two hundred and three hundred" are two numbers, "two hundred and three thousand" one.
        following = _SCALES.get(self._text(tail.stop), 0)
        if following == scale or following > scale > 100:
            return whole
        return _Read(whole.value + tail.value, tail.stop)


def read_phrases(text: str) -> list[tuple[Decimal, int, int]]:
    """Each number's value, and where it starts and ends."""
    found, at = [], 0
    with localcontext(prec=MAX_PREC):
        reader = _Reader(text)
        while at < len(reader.words):
            word = reader.words[at]
            could_start = word.figure is not None or word.text in ("a", "half", *_CARDINALS)
            number = reader.read(at) if could_start else None
            if number:
                found.append((number.value, word.start, reader.words[number.stop - 1].end))
            at = number.stop if number else at + 1
    return found
