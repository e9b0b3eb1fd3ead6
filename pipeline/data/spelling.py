"""Undoes the typography that hides a number: HTML references, and spaces between thousands."""

import html
import re
from collections.abc import Sequence

_REFERENCE = re.compile(r"&(?:amp;)*(?P<name>#\d{1,7};?|#[xX][0-9a-fA-F]{1,6};|\w{2,8};)")
_SPACED_THOUSANDS = re.compile(
    r"""
    (?<!\w)(?<!\d[.,])
    (?P<first>[1-9]\d{0,2}) (?P<space>[ \u00a0\u2009\u202f])
    (?P<rest>\d{3}(?:[ \u00a0\u2009\u202f]\d{3})*) (?!\d|,\d)
    """,
    re.VERBOSE,
)
_BEFORE_A_DAY_OR_SCORE = re.compile(
    r"""
    (?: \b(?:January|February|March|April|May|June|July|August|September|October|November
            |December|[Ww]eek|[Dd]ay|[Rr]ound)\s
      | \b(?:\d\d?|\d{4})[-–:/]
    )$
    """,
    re.VERBOSE,
)
_HYPHEN_AND_LETTER = re.compile(r"[-‐‑][^\W\d_]")


def plain_text(raw: str) -> tuple[str, Sequence[int]]:
    """The text as its reader sees it, and where in `raw` each character starts and the last ends.

    "412&#160;000" becomes "412,000".
    """
    pieces: list[str] = []
    places: list[int] = []
    done = 0
    for reference in _REFERENCE.finditer(raw):
        character = html.unescape(f"&{reference['name']}") or " "
        if len(character) == 1:
            pieces += [raw[done : reference.start()], character]
            places += range(done, reference.start() + 1)
            done = reference.end()
    pieces.append(raw[done:])
    places += range(done, len(raw) + 1)
    return _SPACED_THOUSANDS.sub(_with_commas, "".join(pieces)), places


def is_day_or_score(text: str, start: int) -> bool:
    """Whether the number at `start` is like the last of "May 5", "20-10" or "2014/15"."""
    return bool(_BEFORE_A_DAY_OR_SCORE.search(text, max(start - 12, 0), start))


def starts_compound(text: str, end: int) -> bool:
    """Whether the word that ends at `end` is like the 100 of "100-yard"."""
    return bool(_HYPHEN_AND_LETTER.match(text, end))


def _with_commas(groups: re.Match[str]) -> str:
    """An ordinary space also stands between two numbers: "on May 5 200 men", "3 100-yard runs"."""
    text, first, rest = groups.string, groups["first"], re.sub(r"\s", ",", groups["rest"])
    could_be_two = groups["space"] == " " and len(first) <= 2 and not rest.startswith("0")
    looks_like_two = is_day_or_score(text, groups.start()) or starts_compound(text, groups.end())
    return f"{first} {rest}" if could_be_two and looks_like_two else f"{first},{rest}"
