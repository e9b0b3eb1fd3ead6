"""What the writers of practice questions share."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from random import Random
from typing import NamedTuple

from pipeline.data.questions import Answer

_SENTENCE_END = re.compile(r"(?<=[a-z\d)%][.!?])(?<!St\.)(?<!Jr\.)\s*(?=[A-Z])")


class Draft(NamedTuple):
    """A question and its answer, before they are given to a passage."""

    text: str
    answer: Answer
    is_count: bool = False


class Sheet(NamedTuple):
    """A passage, perhaps with other numbers than its original, and questions about it."""

    passage: str
    drafts: list[Draft]


def count(text: str, value: int) -> Draft:
    return Draft(text, Answer("number", (str(value),)), is_count=True)


def number(text: str, value: int | Decimal) -> Draft:
    return Draft(text, Answer("number", (f"{Decimal(value).normalize():f}",)))


def spans(text: str, *answers: str) -> Draft:
    return Draft(text, Answer("span" if len(answers) == 1 else "spans", answers))


def worded(random: Random, *wordings: str) -> str:
    """One of several ways to say the same."""
    return random.choice(wordings)


def sentences(passage: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence."""
    start = 0
    for gap in _SENTENCE_END.finditer(passage):
        yield start, gap.start()
        start = gap.end()
    yield start, len(passage)


def rewritten(passage: str, replacements: Mapping[tuple[int, int], str]) -> str:
    """The passage with other text in place of each (start, end)."""
    for (start, end), text in sorted(replacements.items(), reverse=True):
        passage = passage[:start] + text + passage[end:]
    return passage
