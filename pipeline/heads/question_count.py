"""NAQANet's counter, given the question vector too."""

from collections.abc import Sequence

from torch import Tensor

from pipeline.data.examples import Example
from pipeline.heads._counting import CountingHead
from pipeline.model.interface import Decoded, Labels, Reading
from pipeline.model.layers import Scorer
from pipeline.model.settings import NetworkSettings


class QuestionCount(CountingHead):
    reads = ()

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.classify = Scorer(2 * settings.hidden, settings.hidden, settings.max_count + 1)

    def _counts(self, reading: Reading) -> Tensor:
        return self.classify(reading.passage_vector, reading.question_vector).log_softmax(-1)

    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        return self._counts(reading).gather(1, labels.values[..., 0])

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        return [Decoded([str(count)]) for count in self._counts(reading).argmax(-1).tolist()]
