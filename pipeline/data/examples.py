"""A question with its tokens, its passage's numbers and the ways to reach its answer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Decimal, localcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.data.questions import Corpus, Question, read_columns
from pipeline.data.tokens import Tokens

# Bounds the memory of a degenerate passage, such as one number a thousand times over.
MOST_LABELS = 2_000


class Number(NamedTuple):
    value: Decimal
    token: int  # its first
    start: int  # characters
    end: int


class Derivations(NamedTuple):
    passage_spans: list[list[int]]  # first and last token
    question_spans: list[list[int]]
    expressions: list[list[int]]  # k adds the k-th number (from 1), -k subtracts it, 0 is nothing
    whole_number: int | None  # the answer, where it could be a count
    targets: Sequence[str] = ()  # the decimals that an expression may reach
    mentions: Sequence[list[list[int]]] = ()  # for an answer of several spans, each one's places


@dataclass(frozen=True)
class Example:
    """What a head sees of one question, cut to the model's limits."""

    question: Question
    passage_offsets: np.ndarray  # [tokens, (start, end)]
    question_offsets: np.ndarray
    numbers: list[Number]
    derivations: Derivations


@dataclass(frozen=True)
class Examples:
    """A corpus with everything found in it, before any limit on length."""

    corpus: Corpus
    tokens: Tokens
    numbers: list[list[Number]]  # for each passage
    derivations: list[Derivations]  # for each question

    def cut(self, row: int, passage_limit: int, question_limit: int) -> Example:
        passage, found = self.corpus.passage_of[row], self.derivations[row]
        numbers = [number for number in self.numbers[passage] if number.token < passage_limit]
        derivations = Derivations(
            [span for span in found.passage_spans if span[1] < passage_limit],
            [span for span in found.question_spans if span[1] < question_limit],
            [terms for terms in found.expressions if max(map(abs, terms)) <= len(numbers)],
            found.whole_number,
            found.targets,
            [[span for span in spans if span[1] < passage_limit] for spans in found.mentions],
        )
        return Example(
            self.corpus.questions[row],
            self.tokens.offsets_of(passage)[:passage_limit],
            self.tokens.offsets_of(self.corpus.query_of[row])[:question_limit],
            numbers,
            derivations,
        )

    def save_labels(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        numbers = [json.dumps(numbers, default=str) for numbers in self.numbers]
        pq.write_table(pa.table({"numbers": numbers}), folder / "numbers.parquet")
        columns = [pa.array(column) for column in zip(*self.derivations, strict=True)]
        pq.write_table(pa.table(columns, names=Derivations._fields), folder / "labels.parquet")

    @classmethod
    def load(cls, corpus: Path, tokens: Path, labels: Path) -> "Examples":
        numbers = [
            [Number(Decimal(value), *place) for value, *place in json.loads(stored)]
            for stored in read_columns(labels / "numbers.parquet")[0]
        ]
        rows = zip(*read_columns(labels / "labels.parquet"), strict=True)
        derivations = [Derivations(*row) for row in rows]
        return cls(Corpus.load(corpus), Tokens.load(tokens), numbers, derivations)


def exact_sum(terms: list[tuple[int, Decimal]]) -> str:
    """The sum of (sign, value) terms as a person writes it: 0.1 + 0.2 is 0.3."""
    with localcontext(prec=MAX_PREC):
        total = sum((sign * value for sign, value in terms), Decimal(0))
        return f"{total.normalize():f}"
