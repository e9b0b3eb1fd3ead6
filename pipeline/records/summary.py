"""A record's metrics.json, as a checked value."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from pipeline.core.schema import validate
from pipeline.core.storage import read_versioned
from pipeline.identity.provenance import Provenance

FORMAT = 1

Percent = Annotated[float, Field(ge=0, le=100, allow_inf_nan=False)]


class GroupScores(BaseModel):
    """Scores on some of the questions. A group without questions has none."""

    em: Percent | None
    f1: Percent | None
    questions: NonNegativeInt


class TestScores(BaseModel):
    em: Percent
    f1: Percent
    questions: PositiveInt | None = None
    trained_on: NonNegativeInt | None = None


class Summary(Provenance):
    """A run's provenance and its scores. docs/development.md explains each key."""

    model_config = ConfigDict(extra="allow")

    profile: str
    model: str
    run_id: str
    training_hash: str
    questions_hash: str

    em: Percent
    f1: Percent
    questions: PositiveInt
    trained_on: NonNegativeInt | None = None  # of those questions; None if it is unknown
    slices: dict[str, GroupScores]
    by_type: dict[str, GroupScores]
    by_head: dict[str, GroupScores]
    commonest_answer_f1: Percent
    test: TestScores | None
    test_hash: str | None = None  # of the test file's questions and answers
    evaluated_on: str | None = None  # the further set that these scores are of, if any

    best_epoch: NonNegativeInt
    hardware: dict[str, Any]

    @classmethod
    def parse(cls, stored: dict[str, Any], folder: Path) -> "Summary":
        return validate(cls, stored, f"the record {folder} is damaged: metrics.json")

    @classmethod
    def find(cls, folder: Path) -> "Summary | None":
        """Reads the summary alone, which is quick. Without one, a folder is no record."""
        path = folder / "metrics.json"
        return cls.parse(read_versioned(path, FORMAT), folder) if path.exists() else None
