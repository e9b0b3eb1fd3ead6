"""A question with its tokens, its passage's numbers and the ways to reach its answer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import MAX_PREC, Decimal, localcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.data.questions import NO_ANSWER, Corpus, Question, read_columns
from pipeline.data.tokens import Tokens

# Bounds the memory of a degenerate passage, such as one number a thousand times over.
MOST_LABELS = 2_000


class Number(NamedTuple):
    value: Decimal
    token: int  # where the heads read it
    start: int  # characters
    end: int


class Derivations(NamedTuple):
    passage_spans: list[list[int]]  # first and last token
    question_spans: list[list[int]]
    expressions: list[list[int]]  # k adds the k-th number (from 1), -k subtracts it, 0 is nothing
    whole_number: int | None  # the answer, where it could be a count


class AnswerParts(NamedTuple):
    """For heads that search for their own labels."""

    targets: Sequence[str] = ()  # the decimals that an expression may reach
    mentions: Sequence[list[list[int]]] = ()  # of an answer with several spans, each one's places


@dataclass(frozen=True)
class Example:
    """What a head sees of one question, cut to the model's limits."""

    question: Question
    passage_offsets: np.ndarray  # [tokens, (start, end)]
    question_offsets: np.ndarray
    numbers: list[Number]
    derivations: Derivations
    parts: AnswerParts

    def without_gold(self) -> "Example":
        """The question as a head may see it when it answers."""
        question = self.question._replace(answers=(NO_ANSWER,))
        nothing = Derivations([], [], [], None)
        return replace(self, question=question, derivations=nothing, parts=AnswerParts())


@dataclass(frozen=True)
class Examples:
    """A corpus with everything found in it, before any limit on length."""

    corpus: Corpus
    tokens: Tokens
    numbers: list[list[Number]]  # for each passage
    derivations: list[Derivations]  # for each question
    parts: list[AnswerParts]

    def cut(self, row: int, passage_limit: int, question_limit: int) -> Example:
        passage, found = self.corpus.passage_of[row], self.derivations[row]
        numbers = [number for number in self.numbers[passage] if number.token < passage_limit]
        derivations = Derivations(
            [span for span in found.passage_spans if span[1] < passage_limit],
            [span for span in found.question_spans if span[1] < question_limit],
            [terms for terms in found.expressions if max(map(abs, terms)) <= len(numbers)],
            found.whole_number,
        )
        targets, mentions = self.parts[row]
        mentions = [[span for span in spans if span[1] < passage_limit] for spans in mentions]
        return Example(
            self.corpus.questions[row],
            self.tokens.offsets_of(passage)[:passage_limit],
            self.tokens.offsets_of(self.corpus.query_of[row])[:question_limit],
            numbers,
            derivations,
            AnswerParts(targets, mentions),
        )

    def save_labels(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        numbers = [json.dumps(numbers, default=str) for numbers in self.numbers]
        pq.write_table(pa.table({"numbers": numbers}), folder / "numbers.parquet")
        for name, rows in (("labels", self.derivations), ("parts", self.parts)):
            columns = [pa.array(column) for column in zip(*rows, strict=True)]
            pq.write_table(pa.table(columns, names=rows[0]._fields), folder / f"{name}.parquet")

    @classmethod
    def load(cls, corpus: Path, tokens: Path, labels: Path) -> "Examples":
        numbers = [
            [Number(Decimal(value), *place) for value, *place in json.loads(stored)]
            for stored in read_columns(labels / "numbers.parquet")[0]
        ]
        derivations = list(map(Derivations, *read_columns(labels / "labels.parquet")))
        parts = list(map(AnswerParts, *read_columns(labels / "parts.parquet")))
        return cls(Corpus.load(corpus), Tokens.load(tokens), numbers, derivations, parts)


def exact_sum(terms: list[tuple[int, Decimal]]) -> str:
    """The sum of (sign, value) terms as a person writes it: 0.1 + 0.2 is 0.3."""
    with localcontext(prec=MAX_PREC):
        total = sum((sign * value for sign, value in terms), Decimal(0))
        return f"{total.normalize():f}"
