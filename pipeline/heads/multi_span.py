"""Answers with several stretches of the passage, by tagging each token outside, begin or inside."""

from collections.abc import Sequence
from itertools import islice, pairwise, product

import numpy as np
import torch
from torch import Tensor

from pipeline.data.examples import Example
from pipeline.model.interface import Decoded, Head, Labels, Mark, Reading
from pipeline.model.layers import Scorer
from pipeline.model.settings import NetworkSettings

_OUTSIDE, _BEGIN, _INSIDE = range(3)
_MOST_SPANS, _MOST_TAGGINGS = 12, 200


class MultiSpan(Head):
    reads = ()
    label_width = 2 * _MOST_SPANS  # each span's first token and the one after its last
    reads_numbers = False
    # One span of several is an easier label, and would leave this head without a gradient.
    exclusive = True

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.tag = Scorer(3 * settings.hidden, settings.hidden, 3)
        with torch.no_grad():
            self.tag.output.bias[_OUTSIDE] = 4  # nearly every token is

    @classmethod
    def labels(cls, example: Example, settings: NetworkSettings) -> list[list[int]]:
        """One mention of each of the answer's spans."""
        mentions = example.parts.mentions
        if not 2 <= len(mentions) <= _MOST_SPANS:
            return []
        taggings = {
            tuple(edge for first, last in sorted(spans) for edge in (first, last + 1))
            for spans in islice(product(*mentions), _MOST_TAGGINGS)
        }
        return [
            [*edges, *[0] * (cls.label_width - len(edges))]
            for edges in sorted(taggings)
            if all(a <= b for a, b in pairwise(edges))
        ]

    def _tags(self, reading: Reading) -> Tensor:
        return self.tag(*reading.span_start, reading.question_vector.unsqueeze(1)).log_softmax(-1)

    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        outside, begin, inside = self._tags(reading).unbind(-1)  # [B, P] each
        first, stop = labels.values[..., 0::2].flatten(1), labels.values[..., 1::2].flatten(1)
        inside_so_far = (inside - outside).cumsum(1)
        gains = (begin - outside - inside_so_far).gather(1, first)
        gains = (gains + inside_so_far.gather(1, (stop - 1).clamp(min=0))) * (stop > 0)
        untagged = (outside * reading.passage_mask).sum(1, keepdim=True)
        return untagged + gains.unflatten(1, (-1, _MOST_SPANS)).sum(-1)

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        return list(map(_spans, examples, self._tags(reading).detach().cpu().numpy()))


def _spans(example: Example, tags: np.ndarray) -> Decoded:
    """Every span that the tags begin, and the next likeliest until there are two."""
    offsets = example.passage_offsets
    tags = tags[: len(offsets)]
    free = np.ones(len(tags) + 1, dtype=bool)
    free[-1] = False
    lead = tags[:, _BEGIN] - tags[:, [_OUTSIDE, _INSIDE]].max(1)
    found: dict[str, Mark] = {}
    for first in np.argsort(-lead, kind="stable").tolist():
        if len(found) >= (2 if lead[first] < 0 else _MOST_SPANS):
            break
        if free[first]:
            last = first
            while free[last + 1] and tags[last + 1].argmax() == _INSIDE:
                last += 1
            free[first : last + 1] = False
            mark = Mark("span", "passage", int(offsets[first, 0]), int(offsets[last, 1]))
            found.setdefault(example.question.passage[mark.start : mark.end], mark)
    texts = sorted(found, key=lambda text: found[text].start)
    return Decoded(texts, [found[text] for text in texts])
