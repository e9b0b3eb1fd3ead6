"""Answers with a stretch of the question, and leans toward the option that a comparison favours.

Three rules each favour one of a question's two options, or neither. The head learns from the
question how far to trust each.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from pipeline.data.examples import Example
from pipeline.heads._choices import OptionComparison, compare_options
from pipeline.heads._span import Edges, span_log_likelihood
from pipeline.heads.question_span import QuestionSpan
from pipeline.model.interface import Decoded, Labels, Reading
from pipeline.model.layers import Scorer, masked_log_softmax
from pipeline.model.settings import NetworkSettings

_SIGNS = len(OptionComparison._fields) - 1


class ChoiceSpan(QuestionSpan):
    reads = ()
    label_width = 2 + len(
        OptionComparison._fields
    )  # in training, only a label can carry a comparison

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.trust = Scorer(2 * settings.hidden, settings.hidden, _SIGNS)

    @classmethod
    def labels(cls, example: Example, settings: NetworkSettings) -> list[list[int]]:
        spans = super().labels(example, settings)
        comparison = compare_options(example) if spans else OptionComparison()
        return [[*span, *comparison] for span in spans]

    def _leaning_edges(self, reading: Reading, comparisons: Tensor) -> Edges:
        """`comparisons` is [B, the fields of a `OptionComparison`]."""
        or_token, signs = comparisons.split([1, _SIGNS], dim=1)
        trust = self.trust(reading.question_vector, reading.passage_vector)
        tokens = torch.arange(reading.question_mask.shape[1], device=trust.device)
        lean = (trust * signs).sum(1, keepdim=True) * (or_token - tokens).sign()  # [B, Q]
        starts, ends = self._edges(reading)
        return (
            masked_log_softmax(starts + lean, reading.question_mask),
            masked_log_softmax(ends + lean, reading.question_mask),
        )

    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        return span_log_likelihood(self._leaning_edges(reading, labels.values[:, 0, 2:]), labels)

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        device = reading.question_mask.device
        comparisons = torch.tensor(list(map(compare_options, examples)), device=device)
        return self._answers(self._leaning_edges(reading, comparisons), examples)
