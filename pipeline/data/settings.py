"""Parameters for getting and reading the data."""

from operator import not_
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from pipeline.core.schema import PartOptions, Settings


class Source(Settings):
    """A local path in place of a download. `sha256` stands for it where it is missing."""

    source: str | None = None
    sha256: str | None = None


Kind = Literal["football", "census", "history"]


class GeneratorSettings(Settings):
    seed: NonNegativeInt
    passages: Annotated[PositiveInt, Field(le=100_000)]  # fewer questions than a file may have
    kinds: Annotated[list[Kind], Field(min_length=1)] = ["football", "census", "history"]


class DataSettings(Source):
    split: Literal["official", "by_passage"]
    generator: GeneratorSettings | None = None
    passages: str | None = None  # a file with the ids of the only passages to train on
    passages_hash: str | None = None  # of those ids, when `run` last read them
    aside: bool = False  # score passages set aside from training, in place of the held-out ones
    choose_on: Literal["scored", "aside"] = "scored"  # the questions that pick the epoch

    @model_validator(mode="after")
    def _aside_has_one_use(self) -> "DataSettings":
        if self.aside and self.choose_on == "aside":
            raise ValueError(
                "`aside: true` already scores the passages set aside, so leave `choose_on` out"
            )
        return self


class NumberSettings(Settings):
    """An entry of `numbers`: how a text is cut into tokens, and how its numbers are found."""

    tokens: str
    extractor: str
    # "6.2 million" is also the operand 6.2. This and `options` are stored only where they are
    # set, so that runs which never had the keys keep their parameters.
    unscaled: bool = Field(default=False, exclude_if=not_)
    options: PartOptions = Field(default={}, exclude_if=not_)
