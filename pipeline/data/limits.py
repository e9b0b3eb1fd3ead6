"""The largest input that is accepted. Real DROP stays far below each."""

import re
from itertools import islice

from pipeline.core.errors import UserError

FILE_BYTES = 256 * 2**20
QUESTIONS = 1_000_000
PASSAGE_CHARACTERS = 50_000
QUESTION_CHARACTERS = 2_000  # also for each answer text
WORD_CHARACTERS = 1_000  # spaCy's time on one word grows with the square of its length
PASSAGE_NUMBERS = 1_000
ANSWER_SPANS = 100

_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")


def refuse_past(limit: int, size: int, what: str, unit: str) -> None:
    if size > limit:
        raise UserError(f"{what} is past the limit of {limit:,} {unit}")


def check_text(text: str, what: str, limit: int = QUESTION_CHARACTERS) -> None:
    refuse_past(limit, len(text), what, "characters")
    if _HALF_CHARACTER.search(text):
        raise UserError(f"{what} is not valid Unicode")
    if len(text) > WORD_CHARACTERS:
        longest = max(map(len, text.split()), default=0)
        refuse_past(WORD_CHARACTERS, longest, f"a word in {what}", "characters")


def check_passage(text: str, what: str) -> None:
    check_text(text, what, PASSAGE_CHARACTERS)
    figures = sum(1 for _ in islice(_FIGURE.finditer(text), PASSAGE_NUMBERS + 1))
    refuse_past(PASSAGE_NUMBERS, figures, what, "numbers")
