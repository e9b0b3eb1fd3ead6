"""A control: the BiLSTM counter with the loss of the authors' published code."""

from torch import Tensor

from pipeline.heads.bilstm_count import BiLstmCount
from pipeline.model.interface import Labels, Reading


class UnmaskedBiLstmCount(BiLstmCount):
    reads = ()

    def marginal(self, reading: Reading, labels: Labels) -> Tensor:
        """A question with no count keeps its padding, so answering 0 passes for right."""
        counts = self._counts(reading.embedded, reading.question_vector, reading.passage_mask)
        return -(counts - labels.values[:, 0, 0]).square()
