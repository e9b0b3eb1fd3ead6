"""What a sync left in MLflow. It is noted, so that a sync with nothing new need not load MLflow."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from pipeline.config.project import Project
from pipeline.core.layout import Layout, home, state
from pipeline.core.storage import digest, write_json
from pipeline.tracking.store import database, own_database, store_lock


class Synced(BaseModel):
    # The names of runs.
    logged: list[str] = []
    deleted: list[str] = []  # by the user, in MLflow
    training: list[str] = []
    failed: list[str] = []  # these could not be logged

    runs_page: str = ""
    studies_page: str = ""


class _Note(BaseModel):
    sources: str
    database: str
    synced: Synced


def published_records(layout: Layout) -> dict[str, Path]:
    """Each record's folder, by its run's name."""
    found = sorted(layout.published("").glob("*/metrics.json"))
    return {path.parent.name: path.parent for path in found}


def stamps(paths: Iterable[Path]) -> str:
    """Changes when one of these files does, and reads none of them."""
    files = {str(path): path.stat() for path in paths if path.is_file()}
    return digest({path: (file.st_size, file.st_mtime_ns) for path, file in files.items()})


class LastSync:
    """The note for a profile. Only the workspace's own database shows by its file that nobody has
    written to it, so a server has none."""

    def __init__(self, project: Project) -> None:
        layout = project.layout
        self._path = state("artifacts", f"{project.profile}.json")  # so it goes if they go
        files = [
            *layout.reports.rglob("*"),
            *layout.data("models").glob("*/model.json"),
            *layout.data().glob("*records/*/metrics.json"),
            *Path(__file__).parent.glob("*.py"),
        ]
        places = [str(home()), str(Path.cwd())]
        self._sources = digest([places, project.model_dump_json(), stamps(files)])

    @staticmethod
    def _database() -> str:
        return stamps(home().glob(f"{database().name}*"))

    def still_covering(self, names: Collection[str]) -> Synced | None:
        """The last sync, if it had all these runs and nothing has changed since."""
        with suppress(FileNotFoundError, ValidationError):
            note = _Note.model_validate_json(self._path.read_bytes())
            unchanged = (note.sources, note.database) == (self._sources, self._database())
            covered = {*note.synced.logged, *note.synced.deleted}.issuperset(names)
            if own_database() and unchanged and covered:
                return note.synced
        return None

    def note(self, synced: Synced) -> None:
        """A run that is training may be killed without a trace, so it is looked at each time."""
        if own_database() and not (synced.failed or synced.training):
            note = _Note(sources=self._sources, database=self._database(), synced=synced)
            with store_lock():
                write_json(self._path, note.model_dump())
