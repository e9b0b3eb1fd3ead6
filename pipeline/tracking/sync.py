"""The ways to bring MLflow up to date. Each is safe to repeat, and to cut short."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.config.added import Added
from pipeline.config.project import Project
from pipeline.core.layout import home, run_name
from pipeline.identity.today import Today
from pipeline.records import Record, Summary
from pipeline.tracking import store, tags, ui
from pipeline.tracking.labels import first_tags, model_tags
from pipeline.tracking.live import end_if_abandoned
from pipeline.tracking.runs import (
    holds_record,
    lacks_curves,
    lacks_model,
    log_record,
    record_digest,
)
from pipeline.tracking.studies import create_entry, update_entry

if TYPE_CHECKING:
    from pipeline.analysis.summaries import StudySummary


def sync_records(records: Iterable[Record]) -> None:
    """Logs runs as they end, before they are published. No failure here fails a run."""
    with suppress(store.Outage):  # the report speaks of it, once
        client = store.connect(unless_it_hung=True)
        attempts = store.Attempts(client)
        for record in records:
            profile, model, seed = record.summary.profile, record.summary.model, record.summary.seed
            with attempts.to_log(record.folder.name), store.lock():
                experiment = store.runs_experiment(client, profile)
                log_record(client, experiment, record, first_tags(profile, model, seed))


def _name_of(run: Any) -> str:
    """The model and the seed, whatever the user has since called the run."""
    return run_name(run.data.params.get("model"), run.data.params.get("seed"))


class RunTags:
    """The tags that follow params.yaml and the report, even after a run has ended."""

    def __init__(self, project: Project, studies: Mapping[str, "StudySummary"]) -> None:
        self._project, self._today = project, Today(project)
        self._of_studies: dict[str, dict[str, str | None]] = defaultdict(dict)  # by a run's name
        for name, study in project.reported_studies().items():
            for model in study.models:
                for run in project.catalogue.run_names(model, study.own_seeds):
                    self._of_studies[run] |= {
                        f"{tags.IN_STUDY}{name}": "true",
                        f"{tags.DIFFERENCE_IN}{name}": studies[name]["f1_differences"].get(model),
                    }

    def _stale_in(self, summary: Summary) -> list[str]:
        catalogue = self._project.catalogue
        if summary.model in catalogue.added:
            return self._today.stale_in(summary, None)
        if (model := catalogue.models.get(summary.model)) and model.is_valid:
            return self._today.stale_in(summary, model.parameters)
        return ["its model, which params.yaml no longer defines"]

    def of_published(self, run: Any, summary: Summary) -> tags.Tags:
        """For the run that holds a published record."""
        name, changed = _name_of(run), ", ".join(self._stale_in(summary))
        wanted = {**self.of_other(run, "stale" if changed else "current"), **self._of_studies[name]}
        if not summary.code and not Added.find(self._project.layout.published(name)):
            wanted[tags.CODE] = "unknown"
        return wanted | {tags.STALE_IN: changed or None}

    def of_other(self, run: Any, state: str | None) -> tags.Tags:
        """For a run that no table counts."""
        ours = (tags.IN_STUDY, tags.DIFFERENCE_IN, tags.STALE_IN)
        wanted: dict[str, str | None] = {key: None for key in run.data.tags if key.startswith(ours)}
        if {"model", "seed"} <= run.data.params.keys():  # a kill may have come before these
            model, seed = run.data.params["model"], int(run.data.params["seed"])
            wanted |= model_tags(self._project.catalogue, model, seed, run.data.tags)
        return wanted | {tags.STATE: state}


class ProfileSync:
    """One pass over a profile. It reads all of MLflow's runs at once, and writes what differs.

    Raises `Outage`.
    """

    def __init__(
        self,
        project: Project,
        studies: Mapping[str, "StudySummary"],
        load: Callable[[Path], Record] = Record.load,
    ) -> None:
        self._project, self._studies, self._load = project, studies, load
        self._client = store.connect()
        self._attempts = store.Attempts(self._client)
        self._is_training = False
        self.experiment: Any = None
        self.holders: dict[str, tuple[Any, Summary]] = {}  # each record's run, by its name

    @property
    def is_final(self) -> bool:
        """Whether another pass would do nothing. A run that trains may yet be killed unseen."""
        return not (self._attempts.failed or self._is_training)

    def run(self, published: Mapping[str, Path], names: Collection[str]) -> None:
        """Logs the published records of these names, and any whose name is in MLflow already."""
        with self._attempts.to_log(f"the profile {self._project.profile}"):
            with store.lock():
                self.experiment = store.runs_experiment(self._client, self._project.profile)
            namesakes = defaultdict(list)
            for run in self._our_runs():
                namesakes[_name_of(run)].append(run)
            for name, folder in published.items():
                if name in names or name in namesakes:
                    with self._attempts.to_log(name):
                        self.holders[name] = self._holder_of(folder, namesakes[name])
            # A queued DVC experiment runs in a copy, whose parameters are not the workspace's.
            if Path.cwd().resolve() == home():
                with store.lock():
                    self._tag_runs()
                    self._log_studies()

    def _our_runs(self) -> list[Any]:
        runs = store.runs_in(self._client, self.experiment)
        return [run for run in runs if tags.KEY in run.data.tags]

    def _holder_of(self, folder: Path, namesakes: list[Any]) -> tuple[Any, Summary]:
        """Most records are logged already, and their tables need not be read."""
        summary, contents = Summary.find(folder), record_digest(folder)
        assert summary
        run = next((run for run in namesakes if holds_record(run, contents)), None)
        if (
            not run
            or lacks_curves(run, summary)
            or lacks_model(self._client, run, summary, folder.name)
        ):
            record = self._load(folder)
            with store.lock():
                run = log_record(self._client, self.experiment, record)
        return run, summary

    def _tag_runs(self) -> None:
        run_tags = RunTags(self._project, self._studies)
        for run in self._our_runs():
            name = _name_of(run)
            if store.is_deleted(run) or name in self._attempts.failed:
                continue
            with self._attempts.to_log(name):
                if run.info.status == "RUNNING" and not end_if_abandoned(self._client, run):
                    self._is_training = True
                tags.write_tags(self._client, run, self._tags_of(run, run_tags))

    def _tags_of(self, run: Any, run_tags: RunTags) -> tags.Tags:
        holder, summary = self.holders.get(_name_of(run), (None, None))
        if holder and summary and holder.info.run_id == run.info.run_id:
            return run_tags.of_published(run, summary)
        if tags.RECORD not in run.data.tags:  # its status says why it has no result
            return run_tags.of_other(run, None)
        if holder:
            return run_tags.of_other(run, "superseded")
        # On a server it may be a colleague's, whose workspace has its record.
        return run_tags.of_other(run, "unpublished") if store.own_database() else {}

    def _log_studies(self) -> None:
        client, of_runs = self._client, self.experiment
        of_studies = store.studies_experiment(client, self._project.profile)
        found = reversed(store.runs_in(client, of_studies))
        entries = {run.data.tags[tags.STUDY]: run for run in found if tags.STUDY in run.data.tags}
        links = []
        for name, study in self._studies.items():
            with self._attempts.to_log(f"the study {name}"):
                entry = entries.pop(name, None) or create_entry(client, of_studies, name)
                update_entry(client, entry, study, self._project.layout.reports, of_runs)
                links.append(f"[`{name}`]({ui.run_page(entry)})")
        for entry in entries.values():  # params.yaml no longer has these
            if store.own_database() and not store.is_deleted(entry):
                tags.write_tags(client, entry, {tags.STATE: "stale"})
        ui.save_views(client, of_runs, of_studies, self._project.reported_studies().values())
        text = f"Each study's finding, tables and figures: {', '.join(links)}."
        tags.write_experiment_tags(client, of_runs, tags.description(of_runs.tags, text))
