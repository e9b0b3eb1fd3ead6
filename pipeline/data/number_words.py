"""Cuts running text into the figures and words that numbers are made of."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from word2number import w2n

from pipeline.data.spelling import starts_compound

CARDINALS = {
    word: value
    for word, value in w2n.american_number_system.items()
    if word != "point" and value < 100
}
SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}
_IRREGULAR = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
ORDINALS = {
    _IRREGULAR.get(word, re.sub("y$", "ie", word) + "th"): word for word in CARDINALS | SCALES
}
CURRENCIES = "$£€¥₹"
# Only after a currency sign: "5m" alone is as likely to be metres.
_MONEY_SCALES = {
    "k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion",
    "tn": "trillion",
}  # fmt: skip
_LEXEME = re.compile(
    r"""
    (?P<minus>(?<![^\s(\[=:])(?<![\d%]\s)[-−](?:[A-Z]{1,3}(?=\$))?)?  # not that of "20 -10"
    (?:(?P<currency>[$£€¥₹](?:US)?)(?P<inner_minus>[-−–])?)?
    (?P<digits>\d{1,3}(?:,\d\d)*(?:,\d{3})+(?!\d)(?:\.\d+)? | \d+(?:\.\d+)? | (?<![\w.])\.\d+
        | (?=[¼½¾⅛⅜⅝⅞]))
    (?P<fraction>\s?[¼½¾⅛⅜⅝⅞] | \s(?:1[/⁄]2|[13][/⁄]4)(?![\d/]))?
    (?P<suffix>[^\W\d_]*)
    | [^\W\d_]\w* | ,
    """,
    re.VERBOSE,
)
_JOINING = re.compile(r"\s*|[-‐‑]")
_FROM_A_SUM = re.compile(rf"[{CURRENCIES}][\d.,]+(?:\s*[-–—]\s*| to )$")
_OF_A_SCALE = re.compile(rf"\s+of\s+a\s+(?:{'|'.join(SCALES)})\b", re.IGNORECASE)
_OF_A_GAME = re.compile(r"\s+(?:half|quarter|downs)\b", re.IGNORECASE)
_AFTER_A_DURATION = re.compile(
    r"[\s-]+(?:later|earlier|left|remaining|long|delay|pause|interval|clock|timeout|penalty)\b",
    re.IGNORECASE,
)


class Word(NamedTuple):
    text: str  # in lower case, an ordinal as its cardinal, and empty for a figure
    start: int
    end: int
    figure: Decimal | None = None  # without its sign
    negative: bool = False
    ordinal: bool = False


BREAK = Word("", 0, 0)


def words_of(text: str) -> list[Word]:
    """With a break wherever a number cannot go on, such as at punctuation or after an ordinal."""
    words, end = [BREAK, BREAK], 0
    for lexeme in _LEXEME.finditer(text):
        if not _JOINING.fullmatch(text, end, lexeme.start()):
            words.append(BREAK)
        end, written = lexeme.end(), lexeme[0].lower()
        if lexeme["digits"] is not None:
            words += _figure(lexeme)
        elif written in ORDINALS and not _has_another_sense(lexeme, *words[-2:]):
            words += _ordinal(lexeme)
        else:
            words.append(Word(written, lexeme.start(), end))
    return [*words, BREAK]


def _figure(lexeme: re.Match[str]) -> Iterator[Word]:
    """A figure, and then the scale word that its suffix stands for: "$4m" is 4 and "million"."""
    value = Decimal(lexeme["digits"].replace(",", "") or 0)
    end, suffix = lexeme.start("suffix"), lexeme["suffix"].lower()
    if lexeme["fraction"]:
        parts = re.findall(r"\d", unicodedata.normalize("NFKC", lexeme["fraction"]))
        value += Decimal(int(parts[0]) / int(parts[1]))  # halves and eighths are exact floats
    negative = bool(lexeme["minus"] or lexeme["inner_minus"])
    ordinal = suffix in ("st", "nd", "rd", "th")
    yield Word("", lexeme.start(), lexeme.end() if ordinal else end, value, negative, ordinal)
    scale = _MONEY_SCALES[suffix] if suffix in _MONEY_SCALES and _is_money(lexeme) else suffix
    if scale in SCALES:
        yield Word(scale, end, lexeme.end())
    if suffix:
        yield BREAK


def _is_money(figure: re.Match[str]) -> bool:
    """A range has its currency sign once: "$3-4m"."""
    start = figure.start()
    return bool(figure["currency"] or _FROM_A_SUM.search(figure.string, max(start - 20, 0), start))


def _ordinal(lexeme: re.Match[str]) -> Iterator[Word]:
    if _describes_what_follows(lexeme):
        yield BREAK
    yield Word(ORDINALS[lexeme[0].lower()], lexeme.start(), lexeme.end(), ordinal=True)
    yield BREAK


def _describes_what_follows(ordinal: re.Match[str]) -> bool:
    """As in "twenty second-half points" or "twenty first downs", which are not 22 and 21."""
    text, (start, end) = ordinal.string, ordinal.span()
    after_space = text[start - 1 : start].isspace()
    return after_space and (starts_compound(text, end) or bool(_OF_A_GAME.match(text, end)))


def _has_another_sense(ordinal: re.Match[str], two_before: Word, before: Word) -> bool:
    """Whether it is a fraction ("one-third", "a third of a million") or the unit of time."""
    text, end = ordinal.string, ordinal.end()
    if ordinal[0].lower() != "second":
        if before.text == "one" and text.startswith("-", before.end):
            return ORDINALS[ordinal[0].lower()] in CARDINALS
        return before.text in ("a", "one") and bool(_OF_A_SCALE.match(text, end))
    if before.text in ("per", "split") or (two_before.text, before.text) == ("half", "a"):
        return True
    if _describes_what_follows(ordinal):
        return False
    could_be_ordinal = CARDINALS.get(before.text, 0) >= 20  # "the thirty-second king"
    if could_be_ordinal or before.text == "a":
        after_article = could_be_ordinal and two_before.text in ("a", "an")
        return after_article or bool(_AFTER_A_DURATION.match(text, end))
    return before.figure is not None or before.text in CARDINALS
