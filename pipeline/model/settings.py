"""Parameters of the network and of what it reads. Free of torch, so that they check quickly."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, StrictFloat, StrictInt, model_validator

from pipeline.core.schema import Settings

Rate = Annotated[float, Field(ge=0, lt=1)]


def available(package: str) -> list[str]:
    """The names in `heads` or `bodies`."""
    folder = Path(__file__).parents[1] / package
    files = [path.stem for path in folder.glob("[!_]*.py")]
    return sorted(files + [path.parent.name for path in folder.glob("[!_]*/__init__.py")])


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
    constants: list[StrictInt | StrictFloat] = []
    operands: Literal[2, 3] = 2
    pretrained: str | None = None
    hints: bool = False

    @model_validator(mode="after")
    def _fits_together(self) -> "NetworkSettings":
        if self.hidden % self.attention_heads:
            raise ValueError("hidden must be a multiple of attention_heads")
        if len(set(self.heads)) < len(self.heads):
            raise ValueError("a head is listed twice")
        # A switch that nothing reads would pass for an ablation with no effect.
        if (self.constants or self.operands > 2) and "expression" not in self.heads:
            raise ValueError("constants and operands are settings of the head `expression`")
        if (self.pretrained or self.hints) and self.body == "qanet":
            raise ValueError("pretrained and hints are settings of the body `finetuned`")
        if self.body == "finetuned" and not self.pretrained:
            raise ValueError("the body `finetuned` needs a checkpoint in `pretrained`")
        return self
