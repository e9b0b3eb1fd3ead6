"""Parameters of the network and of what it reads. Free of torch, so that they check quickly."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, StrictFloat, StrictInt

from pipeline.core.schema import PartOptions, Settings

Rate = Annotated[float, Field(ge=0, lt=1)]


class Limits(Settings):
    """Lengths in tokens."""

    train_passage: PositiveInt = 200
    train_question: PositiveInt = 50
    dev_passage: PositiveInt = 500
    dev_question: PositiveInt = 100

    def of(self, part: str) -> tuple[int, int]:
        if part == "train":
            return self.train_passage, self.train_question
        return self.dev_passage, self.dev_question


class NetworkSettings(Settings):
    """What every head and body is built from. The defaults are the Simple Baseline's."""

    body: str = "qanet"
    heads: Annotated[list[str], Field(min_length=1)] = [
        "passage_span",
        "question_span",
        "arithmetic",
        "count",
    ]
    hidden: Annotated[int, Field(ge=4, multiple_of=2)] = 128
    dropout: Rate = 0.1
    options: PartOptions = {}

    # Each of these keeps its default unless a head or body names it in `reads`.
    max_count: NonNegativeInt = 9
    attention_heads: PositiveInt = 8
    modelling_blocks: PositiveInt = 1
    character_width: PositiveInt = 64
    character_filters: PositiveInt = 200
    character_min_count: PositiveInt = 200
    layer_dropout: Rate = 0.1
    constants: list[StrictInt | StrictFloat] = []
    operands: Literal[2, 3] = 2
    pretrained: str | None = None
    hints: bool = False
