"""NAQANet's loss: minus the log of the summed probability of all of a question's labels."""

from torch import Tensor

from pipeline.model.interface import Likelihoods
from pipeline.training.interface import Loss, Progress


class Marginal(Loss):
    reads = ()
    depends_on_length = False

    def __call__(self, likelihoods: Likelihoods, progress: Progress) -> Tensor:
        return -likelihoods.by_head().logsumexp(1)
