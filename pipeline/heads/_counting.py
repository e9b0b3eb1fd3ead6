"""What the counting heads share."""

from typing import ClassVar

from pipeline.data.examples import Example
from pipeline.model.interface import Head
from pipeline.model.settings import NetworkSettings


class CountingHead(Head):
    reads: ClassVar[tuple[str, ...]] = ("max_count",)
    reads_numbers = False

    @classmethod
    def labels(cls, example: Example, settings: NetworkSettings) -> list[list[int]]:
        count = example.derivations.whole_number
        return [[count]] if count is not None and count <= settings.max_count else []
