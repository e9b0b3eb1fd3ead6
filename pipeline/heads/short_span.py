"""Answers with a stretch of the passage that is at most a few tokens long.

`passage_span` picks the start and the end apart. Where it wavers between two names, it can start
at one and end at the other, with whole sentences between.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn import functional

from pipeline.core.schema import Settings
from pipeline.heads._span import Edges
from pipeline.heads.passage_span import PassageSpan
from pipeline.model.interface import IMPOSSIBLE
from pipeline.model.settings import NetworkSettings


class ShortSpan(PassageSpan):
    reads = ()

    class Options(Settings):
        longest: PositiveInt = 10  # tokens; longer answers are still learnt from

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.longest = self.options_in(settings).longest

    def likeliest(self, edges: Edges) -> Tensor:
        starts, ends = edges
        longest = min(self.longest, ends.shape[1])
        padded = functional.pad(ends, (0, longest - 1), value=IMPOSSIBLE)
        spans = starts.unsqueeze(2) + padded.unfold(1, longest, 1)  # [B, first token, length - 1]
        places = spans.flatten(1).argmax(1)
        firsts = places // longest
        return torch.stack([firsts, firsts + places % longest], dim=1)
