"""Answers with a stretch of the question."""

from collections.abc import Sequence

from torch import Tensor

from pipeline.data.examples import Example
from pipeline.heads._span import SpanHead
from pipeline.model.interface import Mark, Reading
from pipeline.model.settings import NetworkSettings


class QuestionSpan(SpanHead):
    reads = ()

    @classmethod
    def labels(cls, example: Example, settings: NetworkSettings) -> list[list[int]]:
        return example.derivations.question_spans

    def inputs(self, reading: Reading) -> tuple[Sequence[Tensor], Sequence[Tensor], Tensor]:
        parts = (reading.question, reading.passage_vector.unsqueeze(1))
        return parts, parts, reading.question_mask

    def mark(self, example: Example, first: int, last: int) -> Mark:
        offsets = example.question_offsets
        return Mark("span", "question", int(offsets[first, 0]), int(offsets[last, 1]))
