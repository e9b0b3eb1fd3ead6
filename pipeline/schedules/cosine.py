"""The rates fall along half a cosine wave, to reach `floor` as the last epoch ends."""

import math
from typing import Annotated

from pydantic import Field

from pipeline.core.schema import Settings
from pipeline.training.interface import Progress, Schedule


class Cosine(Schedule):
    reads = ()

    class Options(Settings):
        floor: Annotated[float, Field(ge=0, lt=1)] = 0.0  # as a share of the rates

    def __call__(self, progress: Progress) -> float:
        warmup, floor = self.settings.warmup_steps, self.options.floor
        done = (progress.step - 1 - warmup) / (progress.last_step - warmup)
        return floor + (1 - floor) * (1 + math.cos(math.pi * done)) / 2
