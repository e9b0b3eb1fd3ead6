"""The base of every parameter schema."""

import re
from enum import Enum
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from pipeline.core.errors import UserError

LONGEST_NAME = 64


class Changes(Enum):
    """Marks a setting that changes less than the others do: `Annotated[float, Changes.NOTHING]`."""

    NOTHING = "It is no part of a run's identity, so a new value retrains nothing."
    ROUNDING = "A new value retrains, but a record is no more stale than one from another machine."


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_no_number(cls, value: Any, about: ValidationInfo) -> Any:
        if (
            isinstance(value, bool)
            and cls.model_fields[str(about.field_name)].annotation is not bool
        ):
            raise ValueError("should not be true or false")
        return value


def _plain(name: str) -> str:
    if len(name) > LONGEST_NAME or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise ValueError(
            "a name becomes a folder and a DVC stage, so it takes only letters, digits, _ and -; "
            "a `title` takes any text"
        )
    return name


def distinct(values: list[Any]) -> list[Any]:
    if not values or len(set(values)) < len(values):
        raise ValueError("should list at least one value, and none twice")
    return values


Name = Annotated[str, AfterValidator(_plain)]
# By the name of a part: what differs from the defaults of its `Options`.
PartOptions = dict[str, dict[str, Any]]
Schema = TypeVar("Schema", bound=BaseModel)


def validate(schema: type[Schema], value: Any, where: str = "") -> Schema:
    """The value as a checked one, or an error that names `where` it is and its first faults."""
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        faults = error.errors()
    # A misspelt key is both unknown and missing; the unknown one is the news.
    faults.sort(key=lambda fault: fault["type"] != "extra_forbidden")
    described = "; ".join(_describe(fault) for fault in faults[:3])
    raise UserError(f"{where}: {described}" if where else described)


def _describe(fault: Any) -> str:
    key = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"unknown parameter {key!r}"
    if fault["type"] == "missing":
        return f"{key!r} is missing"
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "model_type":
        cause = "should be a mapping of keys to values"
    return f"{key}: {cause}" if key else cause
