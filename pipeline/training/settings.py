"""Parameters of the training recipe."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from pipeline.core.schema import Settings
from pipeline.model.settings import Rate


class TrainingSettings(Settings):
    epochs: PositiveInt
    patience: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    betas: tuple[Rate, Rate]
    epsilon: PositiveFloat
    l2: NonNegativeFloat
    clip_norm: PositiveFloat
    average_decay: Rate
    precision: Literal["auto", "fp32", "bf16"]
    checkpoint_seconds: NonNegativeFloat
    pretrained_learning_rate: PositiveFloat | None = None
    warmup_steps: NonNegativeInt = 0
    decay: Literal["none", "linear"] = "none"
