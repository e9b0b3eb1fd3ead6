"""Finds a run's published record, also after its model or its study was renamed."""

from functools import cached_property
from pathlib import Path

from pipeline.config.added import Added
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import record_on, run_name
from pipeline.core.storage import read_versioned, write_json
from pipeline.identity.provenance import Provenance
from pipeline.records.files import sets_of
from pipeline.records.summary import FORMAT, Summary


class PublishedFolders:
    def __init__(self, project: Project) -> None:
        self._layout, self._catalogue = project.layout, project.catalogue

    @cached_property
    def _renamed(self) -> dict[str, Path]:
        """The records whose model is gone, each by the run that has its parameters and seed."""
        found: dict[str, Path] = {}
        for folder in sorted(self._layout.published("").glob("*-*")):
            if folder.name.rpartition("-")[0] in self._catalogue.models or Added.find(folder):
                continue
            try:
                record = Summary.find(folder)
            except UserError:  # no table counts it, so it is in nobody's way
                continue
            if record and (run := self._run_without_record_like(record)):
                found.setdefault(run, folder)
        return found

    def _run_without_record_like(self, record: Summary) -> str | None:
        for model in self._catalogue.valid_models():
            run = run_name(model.name, record.seed)
            if not self._layout.published(run).exists():
                today = Provenance(parameters=model.parameters, seed=record.seed)
                if not record.against(today).beyond_rounding().parameters:
                    return run
        return None

    def runs_of(self, model: str) -> list[str]:
        """Those that have a record, by seed, so that an edit of `seeds` changes no report."""
        renamed = (run for run in self._renamed if run.rpartition("-")[0] == model)
        runs = {*self._catalogue.run_names(model), *renamed}
        found = (run for run in runs if (self.of(run) / "metrics.json").exists())
        return sorted(found, key=lambda run: (len(run), run))

    def of(self, run: str) -> Path:
        """Where the run's record is, or would be."""
        return self._renamed.get(run) or self._layout.published(run)

    def rename(self) -> None:
        """Gives each such record its run's name."""
        for run, folder in self._renamed.items():
            for record in (folder, *(record_on(folder, name) for name in sets_of(folder))):
                metrics = read_versioned(record / "metrics.json", FORMAT)
                write_json(record / "metrics.json", metrics | {"model": run.rpartition("-")[0]})
            folder.rename(self._layout.published(run))
        del self._renamed
