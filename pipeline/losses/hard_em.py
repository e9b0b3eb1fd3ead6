"""Hard EM (Min et al., 2019): only the likeliest label counts, whichever head it belongs to."""

from typing import Annotated

from pydantic import Field
from torch import Tensor

from pipeline.core.schema import Settings
from pipeline.model.interface import Likelihoods
from pipeline.training.interface import Loss, Progress


class HardEm(Loss):
    reads = ()

    class Options(Settings):
        # The share of the run's steps that first sum over the labels, as `marginal` does.
        start: Annotated[float, Field(ge=0, lt=1)] = 0.0

    @property
    def depends_on_length(self) -> bool:
        return self.options.start > 0

    def __call__(self, likelihoods: Likelihoods, progress: Progress) -> Tensor:
        if progress.step / progress.last_step <= self.options.start:
            return -likelihoods.by_head().logsumexp(1)
        return -likelihoods.by_label().max(1).values
