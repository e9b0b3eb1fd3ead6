"""The systems that were trained elsewhere. params.yaml only names them: they are known by the
records that `cnaqanet add` has made."""

from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, NonNegativeInt

from pipeline.core.layout import Layout
from pipeline.core.schema import validate
from pipeline.core.storage import read_versioned, write_json

FORMAT = 1
ADDED_FILE = "added.json"  # in a record's folder


class Added(BaseModel):
    """What an added system's record holds in place of parameters and training."""

    format: int = FORMAT
    title: str
    missing: NonNegativeInt  # the questions that it did not answer

    @classmethod
    def find(cls, record: Path) -> "Added | None":
        """None for the record of a run that was trained here."""
        path = record / ADDED_FILE
        return validate(cls, read_versioned(path, FORMAT), str(path)) if path.exists() else None

    def save(self, record: Path) -> None:
        write_json(record / ADDED_FILE, self.model_dump())


class AddedSystem(NamedTuple):
    title: str
    runs: list[str]  # the names of its records on one profile


def added_systems(layout: Layout) -> dict[str, AddedSystem]:
    """The added systems that have a record on one profile, by name."""
    systems: dict[str, AddedSystem] = {}
    for path in sorted(layout.published("").glob(f"*-*/{ADDED_FILE}")):
        run, added = path.parent.name, Added.find(path.parent)
        assert added
        systems.setdefault(run.rpartition("-")[0], AddedSystem(added.title, [])).runs.append(run)
    return systems
