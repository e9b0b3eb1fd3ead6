"""A study as params.yaml states it: a list of models, or a baseline and a design."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from pipeline.config.layers import Change
from pipeline.core.schema import Name, Settings, distinct

Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**32, strict=True)]], AfterValidator(distinct)
]


def _as_typed(entries: Any) -> Any:
    """YAML reads the name `64` as a number, and an entry with nothing after it as null."""
    if not isinstance(entries, dict):
        return entries
    return {str(name): {} if change is None else change for name, change in entries.items()}


Entries = Annotated[dict[Name, Change], BeforeValidator(_as_typed)]


class Study(Settings):
    title: str | None = None
    baseline: str
    seeds: Seeds | None = None
    seeds_on: dict[Name, Seeds] = {}  # by profile, in place of `seeds`
    test_column: bool = False
    within: float = Field(default=1, gt=0, le=100)  # the smallest F1 difference that matters

    models: list[str] = []
    # Four of the listed models as a two-by-two design: each factor's, and the one that has both.
    factors: dict[str, str] = {}
    both: str | None = None

    vary: Entries = {}
    steps: Entries = {}
    grid: dict[str, Any] = {}  # for each factor, a list of values or its named levels
    max_models: PositiveInt | None = None
    tuned: Annotated[list[str], AfterValidator(distinct)] = []  # factors that are no question

    @model_validator(mode="after")
    def _is_stated_one_way(self) -> "Study":
        ways = [key for key in ("models", "vary", "grid", "steps") if getattr(self, key)]
        if len(ways) != 1:
            has = " and ".join(f"`{way}`" for way in ways) or "none"
            raise ValueError(f"needs one of `models`, `vary`, `grid` and `steps`, and has {has}")
        if self.max_models and not self.grid:
            raise ValueError("`max_models` takes a fraction of a `grid`, and there is none")
        is_square = len(self.factors) == 2 and self.both and self.models
        if (self.factors or self.both) and not is_square:
            raise ValueError("a two-by-two design needs `models`, two `factors` and `both`")
        for name in (self.baseline, *self.factors.values(), self.both or self.baseline):
            if self.models and name not in self.models:
                raise ValueError(f"{name!r} is not among the study's models")
        return self

    @model_validator(mode="after")
    def _tunes_some_factors(self) -> "Study":
        if strangers := [factor for factor in self.tuned if factor not in self.grid]:
            raise ValueError(f"`tuned` names {strangers[0]!r}, which is no factor of its `grid`")
        if self.tuned and len(self.tuned) == len(self.grid):
            raise ValueError("`tuned` names every factor, and leaves none to ask about")
        if self.tuned and self.max_models:
            raise ValueError("`tuned` needs every level for each arm, so leave out `max_models`")
        return self

    @property
    def cells(self) -> dict[tuple[int, ...], str]:
        """`factors` and `both`, read as a grid: the model at each pair of levels."""
        if not self.both:
            return {}
        first, second = self.factors.values()
        return {(0, 0): self.baseline, (1, 0): first, (0, 1): second, (1, 1): self.both}

    def own_seeds(self, profile: str) -> list[int] | None:
        """None where it takes the seeds of every model."""
        return self.seeds_on.get(profile, self.seeds)
