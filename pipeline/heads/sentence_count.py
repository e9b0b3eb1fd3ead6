"""The counter of the paper's future work: a count for each sentence, and their sum."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.data.examples import Example
from pipeline.heads._counting import CountingHead, counted_sentences
from pipeline.model.interface import Decoded, Labels, Reading
from pipeline.model.layers import Scorer, joined_linear, masked_softmax
from pipeline.model.settings import NetworkSettings


class SentenceCount(CountingHead):
    reads = ()

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.max_count = settings.max_count
        self.weigh = nn.Linear(2 * settings.hidden, 1, bias=False)
        self.count = Scorer(3 * settings.hidden, settings.hidden, 1)
        nn.init.constant_(self.count.output.bias, -1.5)  # ten sentences start at a typical 2

    def _by_sentence(self, reading: Reading) -> Tensor:
        """[B, S]: each sentence's count."""
        members = reading.sentences  # [B, S, P]
        assert members is not None
        weights = masked_softmax(joined_linear(self.weigh, reading.span_start).mT, members)
        pooled = [weights @ part for part in reading.span_start]
        counts = self.count(*pooled, reading.question_vector.unsqueeze(1)).squeeze(-1)
        return functional.softplus(counts) * members.any(-1)

    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        """Minus the squared error, normalized so that it weighs fairly against other heads."""
        totals = self._by_sentence(reading).sum(1).unsqueeze(1)
        # One count past the highest label, or too large a total would cost nothing.
        counts = torch.arange(self.max_count + 2, device=totals.device)
        return (-(totals - counts).square()).log_softmax(-1).gather(1, labels.values[..., 0])

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        assert reading.sentences is not None
        counts = self._by_sentence(reading).detach()
        parts = examples, counts.cpu().numpy(), reading.sentences.cpu().numpy()
        marks = map(counted_sentences, *parts)
        totals = zip(counts.sum(1).tolist(), marks, strict=True)
        return [Decoded([str(round(total))], own) for total, own in totals]
