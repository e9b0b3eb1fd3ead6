"""Answers with a stretch of the passage."""

from collections.abc import Sequence

from torch import Tensor

from pipeline.data.examples import Example
from pipeline.heads._span import SpanHead
from pipeline.model.interface import Mark, Reading
from pipeline.model.settings import NetworkSettings


class PassageSpan(SpanHead):
    reads = ()

    @classmethod
    def labels(cls, example: Example, settings: NetworkSettings) -> list[list[int]]:
        return example.derivations.passage_spans

    def inputs(self, reading: Reading) -> tuple[Sequence[Tensor], Sequence[Tensor], Tensor]:
        return reading.span_start, reading.span_end, reading.passage_mask

    def mark(self, example: Example, first: int, last: int) -> Mark:
        offsets = example.passage_offsets
        return Mark("span", "passage", int(offsets[first, 0]), int(offsets[last, 1]))
