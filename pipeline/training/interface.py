"""What a loss, an optimizer and a schedule are."""

from abc import abstractmethod
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pipeline.core.part import Part
from pipeline.model.interface import Likelihoods
from pipeline.training.settings import TrainingSettings


class Progress(NamedTuple):
    """How far training has come."""

    step: int  # the one that is being taken, counted from 1
    epoch: int  # counted from 1
    last_step: int  # of the last epoch, even if `patience` ends the run sooner


class TrainingPart(Part):
    """It is made anew when a run resumes, so it must keep nothing from one step to the next."""

    def __init__(self, settings: TrainingSettings) -> None:
        self.settings, self.options = settings, self.options_in(settings)

    @property
    def depends_on_length(self) -> bool:
        """Whether its early steps would differ in a run of more epochs.

        A class that uses neither `last_step` nor `epochs` says `depends_on_length = False`. That
        is not inherited, since a subclass may well use them.
        """
        return True


class Loss(TrainingPart):
    @abstractmethod
    def __call__(self, likelihoods: Likelihoods, progress: Progress) -> Tensor:
        """[B]: each question's loss. A step lowers their mean."""


class Optimizer(TrainingPart):
    @abstractmethod
    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        """Each group has its `params` and its `lr`. Checkpoints hold the result's state."""


class Schedule(TrainingPart):
    @abstractmethod
    def __call__(self, progress: Progress) -> float:
        """The share of the learning rates that a step after the warm-up takes."""
