"""NAQANet's counter: a classifier over 0 to `max_count`, from the passage vector."""

from collections.abc import Sequence

from torch import Tensor

from pipeline.data.examples import Example
from pipeline.heads._counting import CountingHead
from pipeline.model.interface import Decoded, Labels, Reading
from pipeline.model.layers import Scorer
from pipeline.model.settings import NetworkSettings


class Count(CountingHead):
    reads = ()

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.classify = Scorer(settings.hidden, settings.hidden, settings.max_count + 1)

    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        return (
            self.classify(reading.passage_vector).log_softmax(-1).gather(1, labels.values[..., 0])
        )

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        counts = self.classify(reading.passage_vector).argmax(-1).tolist()
        return [Decoded([str(count)]) for count in counts]
