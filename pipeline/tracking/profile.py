"""Makes MLflow agree with a whole profile: its records, how each run stands, and its studies."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pipeline.config.project import Project
from pipeline.core.layout import home
from pipeline.records import Record, Summary
from pipeline.tracking import studies, tags, views
from pipeline.tracking.experiments import (
    is_deleted,
    runs_experiment,
    runs_in,
    studies_experiment,
    write_experiment_tags,
)
from pipeline.tracking.records import holds_record, lacks_model, log_record, record_digest
from pipeline.tracking.report_files import StudyFiles, files_by_study
from pipeline.tracking.runs import in_order_of_claim, name_of
from pipeline.tracking.standing import Standing
from pipeline.tracking.store import Attempts, connect, own_database, store_lock
from pipeline.tracking.synced import Synced, published_records
from pipeline.tracking.unfinished import end_if_abandoned, is_running


class ProfileSync:
    """One pass over a profile. It reads all of MLflow's runs at once, and writes what differs."""

    def __init__(self, project: Project) -> None:
        self._project, self._client = project, connect()
        self._attempts = Attempts(self._client)
        self._published = published_records(project.layout)
        self._holders: dict[str, tuple[Any, Summary]] = {}  # each record's run, by its name
        self._synced = Synced()

    def run(self, names: Collection[str]) -> Synced:
        """Logs the published records of these names, and any whose name is in MLflow already."""
        with self._attempts.to_log(f"the profile {self._project.profile}"):
            with store_lock():
                self._experiment = runs_experiment(self._client, self._project.profile)
            self._synced.runs_page = views.list_page(self._experiment)
            self._log_records(names)
            # A queued DVC experiment runs in a copy, whose parameters are not the workspace's.
            if Path.cwd().resolve() == home():
                files = files_by_study(
                    self._project.layout.reports, self._project.reported_studies()
                )
                with store_lock():
                    self._mark_runs(Standing(self._project, files))
                    self._log_studies(files)
        self._synced.failed = self._attempts.failed
        return self._synced

    def _our_runs(self) -> list[Any]:
        return [run for run in runs_in(self._client, self._experiment) if tags.KEY in run.data.tags]

    def _log_records(self, names: Collection[str]) -> None:
        by_name = defaultdict(list)
        for run in in_order_of_claim(self._our_runs()):
            by_name[name_of(run)].append(run)
        for name, folder in self._published.items():
            if name in names or name in by_name:
                with self._attempts.to_log(name):
                    run, _ = self._holders[name] = self._holder_of(folder, by_name[name])
                    (self._synced.deleted if is_deleted(run) else self._synced.logged).append(name)

    def _holder_of(self, folder: Path, namesakes: list[Any]) -> tuple[Any, Summary]:
        """Most records are logged already, and their tables need not be read."""
        summary, contents = Summary.find(folder), record_digest(folder)
        assert summary
        run = next((run for run in namesakes if holds_record(run, contents)), None)
        if run is None or lacks_model(self._client, run, summary, folder.name):
            record = Record.load(folder)
            with store_lock():
                run = log_record(self._client, self._experiment, record)
        return run, summary

    def _mark_runs(self, standing: Standing) -> None:
        for run in self._our_runs():
            name = name_of(run)
            if is_deleted(run) or name in self._attempts.failed:
                continue
            with self._attempts.to_log(name):
                if is_running(run) and not end_if_abandoned(self._client, run):
                    self._synced.training.append(name)
                tags.write_tags(self._client, run, self._marks(run, standing))

    def _marks(self, run: Any, standing: Standing) -> tags.Tags:
        holder, summary = self._holders.get(name_of(run), (None, None))
        if holder and summary and holder.info.run_id == run.info.run_id:
            return standing.of_published(run, summary)
        if tags.RECORD not in run.data.tags:  # its status says why it has no result
            return standing.of_other(run, None)
        if holder:
            return standing.of_other(run, "superseded")
        # On a server it may be a colleague's, whose workspace has its record.
        return standing.of_other(run, "unpublished") if own_database() else {}

    def _log_studies(self, every_study: list[StudyFiles]) -> None:
        client, profile = self._client, self._project.profile
        experiment = studies_experiment(client, profile)
        found = in_order_of_claim(runs_in(client, experiment))[::-1]
        entries = {run.data.tags[tags.STUDY]: run for run in found if tags.STUDY in run.data.tags}
        links = []
        for files in every_study:
            name = files.study.name
            with self._attempts.to_log(f"the study {name}"):
                entry = entries.pop(name, None) or studies.create_entry(client, experiment, name)
                studies.update_entry(client, entry, files, self._experiment)
                links.append(f"[`{name}`]({views.run_page(entry)})")
        for entry in entries.values():  # params.yaml no longer has these
            if own_database() and not is_deleted(entry):
                tags.write_tags(client, entry, {tags.STATE: "stale"})
        views.save_views_of_runs(client, self._experiment, [f.study.name for f in every_study])
        views.save_view_of_studies(client, experiment)
        text = f"Each study's tables, intervals and figures: {', '.join(links)}."
        write_experiment_tags(
            client, self._experiment, tags.description(self._experiment.tags, text)
        )
        self._synced.studies_page = views.list_page(experiment)
