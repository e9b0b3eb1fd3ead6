"""Reads numbers from running text, where one number may take several words."""

import re
from collections.abc import Iterator
from decimal import MAX_PREC, Context, Decimal, localcontext
from itertools import pairwise
from typing import NamedTuple

from pipeline.data.extractors import Found
from pipeline.data.spelling import is_day_or_score, plain_text
from pipeline.extractors.extended.number_words import (
    CARDINALS,
    CURRENCIES,
    ORDINALS,
    SCALES,
    words_of,
)

_MULTIPLIERS = SCALES | {"dozen": 12}
_DIGITS = {word: value for word, value in CARDINALS.items() if value < 10} | {"oh": 0, "nought": 0}
_DENOMINATORS = {"half": 2, "quarter": 4} | {
    ordinal: value
    for ordinal, word in ORDINALS.items()
    if (value := (CARDINALS | SCALES)[word]) >= 3
}
_THREE_FIGURES = Context(prec=3)  # a third of a million is 333,000
_RANGE_LINK = re.compile(r"\s*[-–—]\s*|[\s-](?:to|or)[\s-]")


class _Phrase(NamedTuple):
    """A number among the words, without its sign."""

    value: Decimal
    stop: int  # the first word after it
    # Where the whole is one short number times some scale words, their product.
    multiplier: int = 1
    # Where it ends in one word for a thousand or more, what stands before that word.
    unscaled: "_Phrase | None" = None

    def times(self, scale: int, stop: int) -> "_Phrase":
        unscaled = self if scale >= 1000 else None
        return _Phrase(self.value * scale, stop, self.multiplier * scale, unscaled)


class _Reader:
    """Each method that takes `at` reads from that word on, or gives None."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, words_of(text)

    def _word(self, at: int) -> str:
        return self.words[at].text if at < len(self.words) else ""

    def _fraction(self, at: int) -> _Phrase | None:
        """As in "a half" or "three quarters"."""
        numerator = 1 if self._word(at) == "a" else _DIGITS.get(self._word(at))
        name = self._word(at + 1)
        denominator = _DENOMINATORS.get(name.removesuffix("s"))
        if not numerator or not denominator or name.endswith("s") != (numerator > 1):
            return None
        return _Phrase(_THREE_FIGURES.divide(numerator, denominator), at + 2)

    def _added_fraction(self, at: int) -> _Phrase | None:
        """As in "and a half", but not "and a quarter of the rest" or "and a half-time lead"."""
        fraction = self._fraction(at + 1) if self._word(at) == "and" else None
        return fraction if fraction and self._word(fraction.stop) not in ("of", "time") else None

    def _share_of_scale(self, at: int) -> _Phrase | None:
        """What stands before the scale word in "a million" or "three quarters of a million"."""
        share, figure = self._fraction(at), self.words[at].figure
        if figure and figure < 1:
            share = _Phrase(figure, at + 1)
        elif self._word(at) == "half":
            share = _Phrase(Decimal("0.5"), at + 1)
        elif share is None and self._word(at) == "a":
            share = _Phrase(Decimal(1), at + 1)
        if share is None:
            return None
        stop = share.stop
        for filler in ("of", "a"):
            if self._word(stop) == filler:
                stop += 1
        return share._replace(stop=stop) if self._word(stop) in _MULTIPLIERS else None

    def _below_hundred(self, at: int) -> _Phrase | None:
        if self._word(at) not in CARDINALS:
            return None
        value, units = CARDINALS[self._word(at)], CARDINALS.get(self._word(at + 1), 0)
        if value >= 20 and 0 < units < 10:
            return _Phrase(Decimal(value + units), at + 2)
        return _Phrase(Decimal(value), at + 1)

    def _decimals(self, at: int) -> _Phrase | None:
        """As in "point two five", but not "at one point two players left"."""
        if self._word(at) != "point" or (self._word(at - 2), self._word(at - 1)) == ("at", "one"):
            return None
        digits, stop = "", at + 1
        while self._word(stop) in _DIGITS and not self.words[stop].ordinal:
            digits, stop = digits + str(_DIGITS[self._word(stop)]), stop + 1
        return _Phrase(Decimal(f"0.{digits}"), stop) if digits else None

    def _short(self, at: int) -> _Phrase | None:
        """A number with no scale word in it."""
        if share := self._share_of_scale(at):
            return share
        if self._word(at) in SCALES:  # "the hundredth" is one hundred
            return _Phrase(Decimal(1), at)
        fraction = self._fraction(at)
        if fraction and ORDINALS.get(self._word(at + 1).removesuffix("s")) in SCALES:
            return fraction  # "three hundredths"
        figure = self.words[at].figure
        if figure is not None:
            whole = _Phrase(figure, at + 1)
            part = self._added_fraction(whole.stop) if figure < 100 else None
        elif spelled := self._below_hundred(at):
            # Only a hyphen tells "three-quarters" from the three quarters of a game.
            is_hyphenated = self.text.startswith("-", self.words[at].end)
            if fraction and is_hyphenated:
                return fraction
            whole = spelled
            part = self._added_fraction(whole.stop) or self._decimals(whole.stop)
        else:
            return None
        return _Phrase(whole.value + part.value, part.stop) if part else whole

    def _number(self, at: int, scales: tuple[str, ...] = tuple(_MULTIPLIERS)) -> _Phrase | None:
        """The longest number that uses only these scale words, of which the first is largest."""
        if not scales:
            return self._short(at)
        head = self._number(at, scales[1:])
        if head is None or self._word(head.stop) != scales[0]:
            return head
        scale = _MULTIPLIERS[scales[0]]
        whole = head.times(scale, head.stop + 1)
        fraction = self._added_fraction(whole.stop)  # "a million and a half"
        if fraction and self._word(fraction.stop) not in _MULTIPLIERS:
            return head._replace(value=head.value + fraction.value).times(scale, fraction.stop)
        is_spelled = self.words[at].figure is None
        tail = self._tail(whole.stop, scales) if is_spelled and scales[0] in SCALES else None
        return _Phrase(whole.value + tail.value, tail.stop) if tail else whole

    def _tail(self, at: int, scales: tuple[str, ...]) -> _Phrase | None:
        """What goes on after the scale word `scales[0]`: the "and six" of "a hundred and six"."""
        scale, link = SCALES[scales[0]], self._word(at)
        start = at + 1 if link in ("and", ",") else at
        tail = self._number(start, scales[1:]) if self._word(start) in CARDINALS else None
        if tail is None or not 1 <= tail.value < scale or (link == "," and tail.value < 100):
            return None
        # "Two hundred and three hundred" are two numbers, "two hundred and three thousand" one.
        following = SCALES.get(self._word(tail.stop), 0)
        return None if following == scale or following > scale > 100 else tail

    def _ordinal_from_scale(self, at: int) -> _Phrase | None:
        """As in "the hundredth" or "the hundred and first". "Several hundred" is no number."""
        phrase = self._number(at)
        if phrase is None or not self.words[phrase.stop - 1].ordinal:
            return None
        is_joined = self._word(phrase.stop - 1) in SCALES or self._word(at + 1) == "and"
        return phrase if is_joined else None

    def _phrases(self) -> Iterator[tuple[int, _Phrase]]:
        """Each number, with its first word."""
        at = 0
        while at < len(self.words):
            word = self.words[at]
            could_start = word.figure is not None or word.text in CARDINALS
            phrase = self._number(at) if could_start or word.text in ("a", "half") else None
            if word.text in SCALES:
                phrase = self._ordinal_from_scale(at)
            if phrase:
                yield at, phrase
            at = phrase.stop if phrase else at + 1

    def _shares_scale(self, at: int, low: _Phrase, high_at: int, high: _Phrase) -> bool:
        """Whether two numbers are a range whose scale word stands once: "3 to 4 million"."""
        first, last = self.words[at], self.words[low.stop - 1]
        if high.multiplier == 1 or low.multiplier > 1 or low.value >= 1000:
            return False
        if last.ordinal or is_day_or_score(self.text, first.start):
            return False
        high_start = self.words[high_at].start
        if self.text[high_start] in CURRENCIES and self.text[first.start] not in CURRENCIES:
            return False
        link = self.text[last.end : high_start]
        is_between = self._word(at - 1) == "between" and link.strip() == "and"
        if not (is_between or _RANGE_LINK.fullmatch(link)):
            return False
        # "From 7 to 4 million" falls, while "ten to two hundred" and "500 to 2 million" rise.
        most = high.value * (10 if high.multiplier >= 10**6 else 1)
        return low.value * high.multiplier < most

    def _signed(self, at: int, phrase: _Phrase, after_number: bool) -> Found:
        """The word "minus" is no sign in "ten minus four" or "plus or minus four"."""
        has_sign_word = self._word(at - 1) in ("minus", "negative") and not (
            after_number or "plus" in (self._word(at - 2), self._word(at - 3))
        )
        start = self.words[at - 1 if has_sign_word else at].start
        value = -phrase.value if has_sign_word or self.words[at].negative else phrase.value
        unscaled = phrase.unscaled and self._signed(at, phrase.unscaled, after_number)
        return Found(value, start, self.words[phrase.stop - 1].end, unscaled)

    def numbers(self) -> list[Found]:
        phrases = dict(self._phrases())
        for (at, low), (high_at, high) in pairwise(list(phrases.items())):
            if self._shares_scale(at, low, high_at, high):
                phrases[at] = low.times(high.multiplier, low.stop)
        stops = {phrase.stop for phrase in phrases.values()}
        return [self._signed(at, phrase, at - 1 in stops) for at, phrase in phrases.items()]


def read_phrases(raw: str) -> tuple[Found, ...]:
    """Every number of a text, in order."""
    text, places = plain_text(raw)

    def in_raw(found: Found) -> Found:
        unscaled = found.unscaled and in_raw(found.unscaled)
        return Found(found.value, places[found.start], places[found.end], unscaled)

    with localcontext(prec=MAX_PREC):
        return tuple(map(in_raw, _Reader(text).numbers()))
