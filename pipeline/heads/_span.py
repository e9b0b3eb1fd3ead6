"""What the heads that answer with one span share."""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor

from pipeline.data.examples import Example
from pipeline.model.interface import Decoded, Head, Labels, Mark, Reading
from pipeline.model.layers import Scorer, masked_log_softmax
from pipeline.model.settings import NetworkSettings

# Each token's log probability of starting the span, and of ending it. Both are [B, tokens].
Edges = tuple[Tensor, Tensor]


def span_log_likelihood(edges: Edges, labels: Labels) -> Tensor:
    starts, ends = edges
    return starts.gather(1, labels.values[..., 0]) + ends.gather(1, labels.values[..., 1])


class SpanHead(Head):
    reads = ()
    label_width = 2
    reads_numbers = False

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.start = Scorer(2 * settings.hidden, settings.hidden, 1)
        self.end = Scorer(2 * settings.hidden, settings.hidden, 1)

    @abstractmethod
    def inputs(self, reading: Reading) -> tuple[Sequence[Tensor], Sequence[Tensor], Tensor]:
        """What the start is read from, what the end is read from, and the real tokens."""

    @abstractmethod
    def mark(self, example: Example, first: int, last: int) -> Mark: ...

    def _edges(self, reading: Reading) -> Edges:
        for_start, for_end, mask = self.inputs(reading)
        starts, ends = self.start(*for_start).squeeze(-1), self.end(*for_end).squeeze(-1)
        return masked_log_softmax(starts, mask), masked_log_softmax(ends, mask)

    def likeliest(self, edges: Edges) -> Tensor:
        """[B, (first token, last token)]."""
        starts, ends = edges
        best_start, firsts = starts.cummax(dim=1)
        lasts = (best_start + ends).argmax(dim=1, keepdim=True)
        return torch.cat([firsts.gather(1, lasts), lasts], dim=1)

    def _answers(self, edges: Edges, examples: Sequence[Example]) -> list[Decoded]:
        answers = []
        for example, (first, last) in zip(examples, self.likeliest(edges).tolist(), strict=True):
            mark = self.mark(example, first, last)
            text = example.question.passage if mark.text == "passage" else example.question.text
            answers.append(Decoded([text[mark.start : mark.end]], [mark]))
        return answers

    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        return span_log_likelihood(self._edges(reading), labels)

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        return self._answers(self._edges(reading), examples)
