"""The paper's counter (section 2.3): a BiLSTM marks tokens, and the marks are summed."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pipeline.data.examples import Example
from pipeline.heads._counting import CountingHead, with_tags
from pipeline.model.interface import Decoded, Labels, Reading
from pipeline.model.layers import Scorer, at_tokens
from pipeline.model.settings import NetworkSettings

# At one half a token the first sums are so far off that the head never gets a gradient.
_FIRST_MARK = 0.015


class BiLstm(nn.Module):
    """Reverses each row within its own length: packed sequences are far slower on a CPU."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(inputs, hidden, batch_first=True)
        self.backwards = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        steps = torch.arange(mask.shape[1], device=mask.device)
        mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)
        backwards = at_tokens(self.backwards(at_tokens(values, mirror))[0], mirror)
        return torch.cat([self.forwards(values)[0], backwards], dim=-1)


class BiLstmCount(CountingHead):
    reads = ()

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        hidden = settings.hidden
        self.layers = nn.ModuleList(BiLstm(2 * hidden, hidden) for _ in range(2))
        self.classify = Scorer(2 * hidden, hidden, 2)
        with torch.no_grad():
            self.classify.output.bias.copy_(torch.tensor([0, math.log(_FIRST_MARK)]))

    def _marks(self, tokens: Tensor, question: Tensor, mask: Tensor) -> Tensor:
        """[B, P]: how much each token counts."""
        values = torch.cat([tokens, question.unsqueeze(1).expand_as(tokens)], dim=-1).float()
        # A sum of hundreds of small marks needs full precision.
        with torch.autocast("cuda" if values.is_cuda else "cpu", enabled=False):
            for layer in self.layers:
                values = layer(values, mask)
            return self.classify(values).softmax(-1)[..., 1] * mask

    def _counts(self, tokens: Tensor, question: Tensor, mask: Tensor) -> Tensor:
        return self._marks(tokens, question, mask).sum(1)

    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        """Minus the squared error, computed only for the questions that have a count."""
        counts = torch.zeros(len(labels.real), device=labels.real.device)
        if len(labels.rows):
            parts = (reading.embedded, reading.question_vector, reading.passage_mask)
            found = self._counts(*(part.index_select(0, labels.rows) for part in parts))
            counts = counts.index_copy(0, labels.rows, found)
        return -(counts.unsqueeze(1) - labels.values[..., 0]).square()

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        marks = self._marks(reading.embedded, reading.question_vector, reading.passage_mask)
        return with_tags(list(map(round, marks.sum(1).tolist())), marks, examples)
