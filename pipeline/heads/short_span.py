"""Answers with a stretch of the passage that is at most a few tokens long.

`passage_span` picks the start and the end apart. Where it wavers between two names, it can start
at one and end at the other, with whole sentences between.
"""

from collections.abc import Sequence

from pydantic import PositiveInt

from pipeline.core.schema import Settings
from pipeline.data.examples import Example
from pipeline.heads._short_spans import likeliest_spans
from pipeline.heads.passage_span import PassageSpan
from pipeline.model.interface import Decoded, Reading
from pipeline.model.settings import NetworkSettings


class ShortSpan(PassageSpan):
    reads = ()

    class Options(Settings):
        longest: PositiveInt = 10  # tokens; longer answers are still learnt from

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.longest = self.options_in(settings).longest

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        return likeliest_spans(self, self._edges(reading), examples, self.longest)
