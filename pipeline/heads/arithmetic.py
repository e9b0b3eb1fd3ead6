"""Gives each number of the passage a sign (none, plus or minus) and answers with the sum."""

from collections.abc import Sequence

from torch import Tensor

from pipeline.data.examples import Example, exact_sum
from pipeline.model.interface import Decoded, Head, Labels, Mark, Reading
from pipeline.model.layers import Scorer
from pipeline.model.settings import NetworkSettings

_NONE, _PLUS, _MINUS = range(3)


class Arithmetic(Head):
    reads = ()
    label_width = 2

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.sign = Scorer(3 * settings.hidden, settings.hidden, 3)

    @classmethod
    def labels(cls, example: Example, settings: NetworkSettings) -> list[list[int]]:
        return example.derivations.expressions

    def _signs(self, reading: Reading) -> Tensor:
        return self.sign(reading.numbers, reading.passage_vector.unsqueeze(1)).log_softmax(-1)

    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        signs = self._signs(reading)  # [B, N, 3]
        all_unused = (signs[..., _NONE] * reading.number_mask).sum(1, keepdim=True)
        gains = (signs[..., _PLUS:] - signs[..., :_PLUS]).flatten(1)  # +1st, -1st, +2nd, ...
        terms = labels.values
        places = (2 * (terms.abs() - 1) + (terms < 0)).clamp(min=0)
        gained = gains.gather(1, places.flatten(1)).view(terms.shape) * (terms != 0)
        return all_unused + gained.sum(-1)

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        answers = []
        for example, signs in zip(examples, self._signs(reading).argmax(-1).tolist(), strict=True):
            used = [(s, n) for s, n in zip(signs, example.numbers, strict=False) if s != _NONE]
            total = exact_sum([(1 if s == _PLUS else -1, number.value) for s, number in used])
            marks = [
                Mark("plus" if s == _PLUS else "minus", "passage", number.start, number.end)
                for s, number in used
            ]
            answers.append(Decoded([total], marks))
        return answers
