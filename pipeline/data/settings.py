"""Parameters for getting and reading the data."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from pipeline.core.schema import Settings


class Source(Settings):
    """A local path in place of a download. DVC sees a change in it through `sha256`."""

    source: str | None = None
    sha256: str | None = None


class GeneratorSettings(Settings):
    seed: NonNegativeInt
    passages: PositiveInt


class DataSettings(Source):
    split: Literal["official", "by_passage"]
    generator: GeneratorSettings | None = None
    aside: bool = False


class NumberSettings(Settings):
    tokens: str
    extractor: str
