"""Parameters of the report."""

from typing import Annotated

from pydantic import Field, model_validator

from pipeline.core.schema import Settings


class Study(Settings):
    title: str | None = None
    baseline: str
    models: list[str]
    # A two-by-two design: each factor's model, and the model that has both.
    factors: dict[str, str] = {}
    both: str | None = None
    test_column: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> "Study":
        if (len(self.factors), self.both is None) not in ((0, True), (2, False)):
            raise ValueError("a two-by-two design needs two `factors` and `both`")
        for name in (self.baseline, *self.factors.values(), self.both or self.baseline):
            if name not in self.models:
                raise ValueError(f"{name!r} is not among the study's models")
        return self


class TestScores(Settings):
    em: Annotated[float, Field(ge=0, le=100)]
    f1: Annotated[float, Field(ge=0, le=100)]
