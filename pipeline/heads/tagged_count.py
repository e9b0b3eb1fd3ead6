"""A counter that tags the things that it counts, and prefers the count nearest to their number.

No label says which tokens to tag. The head finds them from the counts alone.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from pipeline.data.examples import Example
from pipeline.heads._counting import CountingHead, with_tags
from pipeline.model.interface import Decoded, Labels, Reading
from pipeline.model.layers import Scorer
from pipeline.model.settings import NetworkSettings

_FIRST_TAG_LOGIT = -4.5  # a passage of usual length starts with about three tags in all


class TaggedCount(CountingHead):
    reads = ()

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.tag = Scorer(3 * settings.hidden, settings.hidden, 1)
        torch.nn.init.constant_(self.tag.output.bias, _FIRST_TAG_LOGIT)
        self.classify = Scorer(2 * settings.hidden, settings.hidden, settings.max_count + 1)

    def _tags(self, reading: Reading) -> Tensor:
        """[B, P]: how much each token counts."""
        tags = self.tag(*reading.span_start, reading.question_vector.unsqueeze(1)).sigmoid()
        return tags.squeeze(-1) * reading.passage_mask

    def _counts(self, reading: Reading, tags: Tensor) -> Tensor:
        """[B, max_count + 1], as log probabilities."""
        tagged = tags.sum(1, keepdim=True)
        logits = self.classify(reading.passage_vector, reading.question_vector)
        counts = torch.arange(logits.shape[1], device=logits.device)
        return (logits - (tagged - counts).square() / 2).log_softmax(-1)

    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        return self._counts(reading, self._tags(reading)).gather(1, labels.values[..., 0])

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        tags = self._tags(reading)
        return with_tags(self._counts(reading, tags).argmax(-1).tolist(), tags, examples)
