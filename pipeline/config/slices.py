"""A slice as params.yaml states it: conditions that pick some of the scored questions."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pipeline.core.errors import UserError, unknown
from pipeline.core.layout import home
from pipeline.core.schema import Settings

_LONGEST_UNROLLED = 200_000


def _compiles(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError(r"between double quotes YAML reads \b as a backspace; use single quotes")
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression ({error})") from None
    if _unrolled(pattern) > _LONGEST_UNROLLED:
        raise ValueError("repeats too much: lower its counts, or nest fewer repeats")
    return pattern


def _unrolled(pattern: str) -> int:
    """At most how many copies of one piece the package `regex` makes, with no limit on time or
    memory, when it compiles the pattern."""
    repeats = re.findall(r"(\)\s*)?(?:\{(\d+)|\+)", pattern)
    of_groups = [int(count or 1) + 1 for group, count in repeats if group]
    of_others = [int(count or 1) for group, count in repeats if not group]
    return math.prod(of_groups) * max([1, *of_others])


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Pattern = Annotated[str, AfterValidator(_compiles)]
AnswerTypes = Annotated[
    list[Literal["number", "span", "spans", "date", "none"]],
    BeforeValidator(_as_list),
    Field(min_length=1),
]


class SliceRule(Settings):
    """A question is in the slice if it meets every condition that is given."""

    title: str | None = None  # says under a table what the slice holds
    question: Pattern | None = None
    passage: Pattern | None = None
    type: AnswerTypes | None = None
    ids: Annotated[str, Field(min_length=1)] | None = None  # a file
    # The passage shares over this share of its five-word sequences with one training passage.
    training_overlap: Annotated[float, Field(ge=0, lt=1)] | None = None
    outside: str | None = Field(default=None, alias="not")  # another slice

    @model_validator(mode="after")
    def _has_a_condition(self) -> "SliceRule":
        if not self.model_dump(exclude_none=True, exclude={"title"}):
            raise ValueError(
                "needs one of `question`, `passage`, `type`, `ids`, `training_overlap` and `not`"
            )
        return self


def ids_path(name: str) -> Path:
    """A slice's file of ids. A relative path starts at the workspace."""
    return home() / Path(name).expanduser()


def check_complements(rules: Mapping[str, SliceRule]) -> None:
    """Refuses a `not` that names no slice, or that leads back to its own."""
    for name in rules:
        chain = [name]
        while (other := rules[chain[-1]].outside) is not None:
            if other not in rules:
                raise unknown("slice", other, rules)
            if other in chain:
                raise UserError(f"`not` goes round in a circle: {' → '.join([*chain, other])}")
            chain.append(other)
