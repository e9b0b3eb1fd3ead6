"""A study as params.yaml states it: a list of models, or a baseline and a design."""

from typing import Annotated, Any, NamedTuple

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


class StatedFactor(NamedTuple):
    """A factor of a `grid`, with the words for the reader set apart from what is run."""

    levels: Any  # a list of values, or a mapping of named levels to changes
    title: str | None = None
    description: str | None = None
    titles: list[Any] | None = None  # one for each of a list of values

    @classmethod
    def of(cls, stated: Any) -> "StatedFactor":
        """A level is a mapping, so one that is called `title` or `values` stays a level."""
        if not isinstance(stated, dict):
            return cls(stated)
        kinds = {"title": str, "description": str, "titles": list, "values": list}
        own = {key: stated[key] for key, kind in kinds.items() if isinstance(stated.get(key), kind)}
        levels = {name: change for name, change in stated.items() if name not in own}
        if "values" in own and levels:
            raise ValueError(f"a factor with `values` takes no level, as {next(iter(levels))!r}")
        if "titles" in own and len(own["titles"]) != len(own.get("values", ())):
            raise ValueError("a factor's `titles` needs `values`, and one title for each of them")
        return cls(own.pop("values", levels), **own)


def _untitled(entries: Any) -> Any:
    if not isinstance(entries, dict):
        return entries
    return {
        name: {key: value for key, value in (change or {}).items() if key != "title"}
        for name, change in entries.items()
    }


class Study(Settings):
    title: str | None = None
    description: str | None = None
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
    grid: dict[str, Any] = {}  # each factor, as `StatedFactor` reads it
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

    @model_validator(mode="after")
    def _factors_are_well_worded(self) -> "Study":
        titles = [factor.title or name for name, factor in self.stated_factors.items()]
        if len(set(titles)) < len(titles):
            raise ValueError("two factors of its `grid` have the same title")
        return self

    @property
    def stated_factors(self) -> dict[str, StatedFactor]:
        return {name: StatedFactor.of(stated) for name, stated in self.grid.items()}

    @property
    def design(self) -> dict[str, Any]:
        """What is stated, without the words for the reader."""
        stated = self.model_dump(exclude_defaults=True, exclude={"title", "description"})
        if self.grid:
            stated["grid"] = {name: _untitled(f.levels) for name, f in self.stated_factors.items()}
        return stated | {key: _untitled(stated[key]) for key in ("vary", "steps") if key in stated}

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
