"""Parameters of the training recipe. The defaults are the Simple Baseline's."""

from collections.abc import Mapping, Sequence
from operator import not_
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from pipeline.core.schema import Changes, PartOptions, Settings
from pipeline.model.settings import Rate

# Imported by name, so that only a run with practice questions depends on the rules that write them.
PRACTICE_MODULE = "pipeline.data.practice.writing"


def choosing_part(data: Mapping[str, Any]) -> str:
    """The part of a profile's `data` that is answered after each epoch, and so picks the epoch."""
    return "aside" if data.get("choose_on") == "aside" else "dev"


class TrainingSettings(Settings):
    epochs: PositiveInt = 10
    patience: PositiveInt = 10
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 0.0005
    betas: tuple[Rate, Rate] = (0.8, 0.999)
    epsilon: PositiveFloat = 1e-7
    l2: NonNegativeFloat = 1e-7
    clip_norm: PositiveFloat = 5.0
    average_decay: Rate = 0.9999
    precision: Annotated[Literal["auto", "fp32", "bf16"], Changes.ROUNDING] = "auto"
    checkpoint_seconds: Annotated[NonNegativeFloat, Changes.NOTHING] = 120.0
    pretrained_learning_rate: PositiveFloat | None = None
    warmup_steps: NonNegativeInt = 0
    decay: str = "none"
    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    practice: NonNegativeInt = 0  # questions that rules write about the training passages
    loss: str = "marginal"
    optimizer: str = "adam"
    start_from: Annotated[str, Field(min_length=1)] | None = None  # a model, or an exported folder
    # Stored only where there are any, so that the files of runs without them stay as they are.
    options: PartOptions = Field(default={}, exclude_if=not_)

    def ends_after(self, scores: Sequence[float]) -> bool:
        """Whether a run stops once its epochs have had these F1 scores."""
        if not scores:
            return False
        since_best = len(scores) - 1 - scores.index(max(scores))
        return len(scores) >= self.epochs or since_best >= self.patience
