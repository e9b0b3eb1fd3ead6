"""Cuts running text into the figures and words that numbers are made of."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Context, Decimal
from math import gcd
from typing import NamedTuple

from word2number import w2n

from pipeline.data.spelling import starts_compound

CARDINALS = {
    word: value
    for word, value in w2n.american_number_system.items()
    if word != "point" and value < 100
}
SCALES = {  # largest first
    "trillion": 10**12, "billion": 10**9, "crore": 10**7, "million": 10**6, "lakh": 10**5,
    "thousand": 1000, "hundred": 100,
}  # fmt: skip
_PLURAL_SCALES = {"lakhs": "lakh", "crores": "crore"}
_IRREGULAR = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
ORDINALS = {
    _IRREGULAR.get(word, re.sub("y$", "ie", word) + "th"): word for word in CARDINALS | SCALES
}
CURRENCIES = "$£€¥₹"
# After any figure, but only in lower case: "2 Bn" is a battalion.
_SHORT_SCALES = {"mn": "million", "mln": "million", "bn": "billion", "bln": "billion"}
# Only after a currency: "5m" alone is as likely to be metres.
_MONEY_SCALES = _SHORT_SCALES | {
    "k": "thousand", "m": "million", "mil": "million", "cr": "crore", "b": "billion",
    "tn": "trillion", "trn": "trillion",
}  # fmt: skip
_SCALE = rf"\s?(?:{'|'.join(SCALES | _PLURAL_SCALES | _SHORT_SCALES)})\b"
_GLYPH = "[¼-¾⅐-⅞]"
_LINK = r"(?:\s?[-–]\s?|\s(?:to|or|and)\s)"
# What must follow "3/4" for it to be a fraction, and not a date or three passes out of four.
_OF_A_WHOLE = re.compile(
    rf"""
    (?:{_LINK}\d/\d+)?  # the other end of a range
    (?: (?:rd|th)s\b | (?:\sa)?{_SCALE} | \s?% | {_LINK}[\d.]+{_SCALE}
      | (?:rd|th)?\sof\b
        (?! (?:\s\w+)?\s(?:passes|attempts|throws|kicks|field\sgoals)\b | \sthat\syear(?!['’]) )
      | (?:\san?)?[\s-](?:inch|inche|dozen|mile|acre|hour|pound|ounce|cup|percent)s?\b )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_USUAL_PARTS = {*range(3, 11), 12, 16, 32}  # not that of "9/11"
_LEXEME = re.compile(
    rf"""
    (?P<minus>(?<![^\s(\[=:])(?<![\d%]\s)[-−](?:[A-Z]{{1,3}}(?=\$))?)?  # not that of "20 -10"
    (?:(?P<currency>[$£€¥₹](?:US)?)(?P<inner_minus>[-−–])?)?
    (?P<digits>(?<![\d⁄])(?=\d⁄[1-9]\d?(?![\d⁄])) | (?={_GLYPH})  # a fraction alone
        | \d{{1,3}}(?:,\d\d)*(?:,\d{{3}})+(?!\d)(?:\.\d+)? | \d+(?:\.\d+)? | (?<![\w.])\.\d+)
    (?P<fraction>\s?{_GLYPH} | (?:(?<!\d{{4}})[\s-]|(?<!\d))\d⁄[1-9]\d?(?![\d⁄]))?
    (?P<suffix>\s(?i:{"|".join(_MONEY_SCALES)})(?!\w|-[^\W\d]) | [^\W\d_]*)
    | [^\W\d_]\w* | ,
    """,
    re.VERBOSE,
)
_SLASHED = re.compile(r"(?P<whole>\b\d{1,3}\s)?(?<![\w/.,])(?P<over>\d)/(?P<under>\d\d?)(?![\d/])")
_JOINING = re.compile(r"\s*|[-‐‑]")
_AFTER_A_CURRENCY = re.compile(
    rf"(?:[{CURRENCIES}]|\b(?:USD|EUR|GBP|INR|Rs\.?))\s?(?:[\d.,]+(?:\s*[-–—]\s*| to ))?$"
)
_OF_A_SCALE = re.compile(rf"\s+of\s+a\s+(?:{'|'.join(SCALES)})\b", re.IGNORECASE)
_OF_A_UNIT = re.compile(r"\s+of\s+(?:an?|one)\b", re.IGNORECASE)
_PART_OF_A = re.compile(r"(?:tenth|hundredth|thousandth)s? of a $", re.IGNORECASE)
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
    text = _SLASHED.sub(_mark_fraction, text)
    for lexeme in _LEXEME.finditer(text):
        if not _JOINING.fullmatch(text, end, lexeme.start()):
            words.append(BREAK)
        end, written = lexeme.end(), lexeme[0].lower()
        if lexeme["digits"] is not None:
            words += _figure(lexeme)
        elif written in ORDINALS and not _has_another_sense(lexeme, *words[-2:]):
            words += _ordinal(lexeme)
        else:
            words.append(Word(_PLURAL_SCALES.get(written, written), lexeme.start(), end))
    return [*words, BREAK]


def _mark_fraction(pair: re.Match[str]) -> str:
    """Gives "3/4" the fraction slash, "3⁄4", where it is one number and not two."""
    over, under = int(pair["over"]), int(pair["under"])
    is_usual = 0 < over < under and gcd(over, under) == 1 and (over == 1 or under in _USUAL_PARTS)
    is_mixed = pair["whole"] and under in (2, 4)  # "5 1/2 sacks"
    is_fraction = is_usual and (is_mixed or _OF_A_WHOLE.match(pair.string, pair.end()))
    return pair[0].replace("/", "⁄") if is_fraction else pair[0]


def _quotient(over: int, under: int) -> Decimal:
    """Exact if it ends, and otherwise to three figures, as "two-thirds" is."""
    return Context(prec=9 if 10**6 % under == 0 else 3).divide(over, under)


def _figure(lexeme: re.Match[str]) -> Iterator[Word]:
    """A figure, and then the scale word that its suffix stands for: "$4m" is 4 and "million"."""
    value = Decimal(lexeme["digits"].replace(",", "") or 0)
    end, suffix = lexeme.start("suffix"), lexeme["suffix"].strip()
    if lexeme["fraction"]:
        parts = re.findall(r"\d+", unicodedata.normalize("NFKC", lexeme["fraction"]))
        value += _quotient(*map(int, parts))
    negative = bool(lexeme["minus"] or lexeme["inner_minus"])
    ordinal = not lexeme["fraction"] and suffix.lower() in ("st", "nd", "rd", "th")
    yield Word("", lexeme.start(), lexeme.end() if ordinal else end, value, negative, ordinal)
    if scale := _scale_of(suffix, lexeme):
        yield Word(scale, end, lexeme.end())
    if suffix:
        yield BREAK


def _scale_of(suffix: str, figure: re.Match[str]) -> str | None:
    word = suffix.lower()
    if suffix in _SHORT_SCALES or (word in _MONEY_SCALES and _is_money(figure)):
        return _MONEY_SCALES[word]
    return word if word in SCALES else _PLURAL_SCALES.get(word)


def _is_money(figure: re.Match[str]) -> bool:
    """A range has its currency sign once: "$3-4m"."""
    start = figure.start()
    before = _AFTER_A_CURRENCY.search(figure.string, max(start - 20, 0), start)
    return bool(figure["currency"] or before)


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
        if ORDINALS[ordinal[0].lower()] in SCALES:  # "a hundredth of a second"
            return before.text in ("a", "one") and bool(_OF_A_UNIT.match(text, end))
        if before.text == "one" and text.startswith("-", before.end):
            return True
        return before.text in ("a", "one") and bool(_OF_A_SCALE.match(text, end))
    if before.text in ("per", "split") or (two_before.text, before.text) == ("half", "a"):
        return True
    if _PART_OF_A.search(text, max(ordinal.start() - 20, 0), ordinal.start()):
        return True
    if _describes_what_follows(ordinal):
        return False
    could_be_ordinal = CARDINALS.get(before.text, 0) >= 20  # "the thirty-second king"
    if could_be_ordinal or before.text == "a":
        after_article = could_be_ordinal and two_before.text in ("a", "an")
        return after_article or bool(_AFTER_A_DURATION.match(text, end))
    return before.figure is not None or before.text in CARDINALS
