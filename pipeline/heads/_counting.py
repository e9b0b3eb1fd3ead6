"""What the counting heads share."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from torch import Tensor

from pipeline.data.examples import Example
from pipeline.model.interface import Decoded, Head, Mark
from pipeline.model.settings import NetworkSettings

_PART_OF_A_THING = 0.1  # of a count: neighbouring tokens with this much may be one thing
_A_THING = 0.5


def counted_mark(example: Example, first: int, last: int) -> Mark:
    """For these tokens of the passage, as something that was counted."""
    offsets = example.passage_offsets
    return Mark("counted", "passage", int(offsets[first, 0]), int(offsets[last, 1]))


def counted_tokens(example: Example, tags: np.ndarray) -> list[Mark]:
    """Each run of tokens whose tags add up to about one or more. Tags that are spread thinly over
    the passage point at nothing."""
    tags = tags[: len(example.passage_offsets)]
    edges = np.flatnonzero(np.diff(tags >= _PART_OF_A_THING, prepend=False, append=False))
    runs = edges.reshape(-1, 2).tolist()
    return [counted_mark(example, a, b - 1) for a, b in runs if tags[a:b].sum() >= _A_THING]


def counted_sentences(example: Example, counts: np.ndarray, members: np.ndarray) -> list[Mark]:
    """Each sentence that counts for about one or more. `members` is [sentences, tokens]."""
    sentences = map(np.flatnonzero, members[counts >= _A_THING])
    return [counted_mark(example, tokens[0], tokens[-1]) for tokens in sentences]


def with_tags(counts: Sequence[int], tags: Tensor, examples: Sequence[Example]) -> list[Decoded]:
    """The answers of a head that tags tokens. `tags` is [B, P]."""
    rows = zip(counts, examples, tags.detach().cpu().numpy(), strict=True)
    return [Decoded([str(count)], counted_tokens(example, own)) for count, example, own in rows]


class CountingHead(Head):
    reads: ClassVar[tuple[str, ...]] = ("max_count",)
    reads_numbers = False

    @classmethod
    def labels(cls, example: Example, settings: NetworkSettings) -> list[list[int]]:
        count = example.derivations.whole_number
        return [[count]] if count is not None and count <= settings.max_count else []
