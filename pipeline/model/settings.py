"""Parameters of the network and of what it reads. Free of torch, so that they check quickly."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from pipeline.core.schema import Settings

Rate = Annotated[float, Field(ge=0, lt=1)]


def available(package: str) -> list[str]:
    """The names in `heads` or `bodies`."""
    return sorted(path.stem for path in (Path(__file__).parents[1] / package).glob("[!_]*.py"))


class Limits(Settings):
    """Lengths in tokens."""

    train_passage: PositiveInt
    train_question: PositiveInt
    dev_passage: PositiveInt
    dev_question: PositiveInt

    def of(self, part: str) -> tuple[int, int]:
        if part == "train":
            return self.train_passage, self.train_question
        return self.dev_passage, self.dev_question


class NetworkSettings(Settings):
    body: str
    heads: Annotated[list[str], Field(min_length=1)]
    max_count: NonNegativeInt
    hidden: Annotated[int, Field(ge=4, multiple_of=2)]
    attention_heads: PositiveInt
    modelling_blocks: PositiveInt
    character_width: PositiveInt
    character_filters: PositiveInt
    character_min_count: PositiveInt
    dropout: Rate
    layer_dropout: Rate

    @model_validator(mode="after")
    def _fits_together(self) -> "NetworkSettings":
        if self.hidden % self.attention_heads:
            raise ValueError("hidden must be a multiple of attention_heads")
        if len(set(self.heads)) < len(self.heads):
            raise ValueError("a head is listed twice")
        return self
