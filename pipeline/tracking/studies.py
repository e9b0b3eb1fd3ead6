"""A study's entry in MLflow: its main tables as the description, and its files as artifacts."""

from pathlib import PurePosixPath
from typing import Any

from pipeline.core.storage import digest, file_digest
from pipeline.tracking import tags, views
from pipeline.tracking.experiments import is_deleted, is_lost
from pipeline.tracking.report_files import PAGE, StudyFiles

_FOLDER = "report"  # among the entry's artifacts. All in it is replaced with each new report.


def _description(files: StudyFiles, entry: Any, experiment_of_runs: Any) -> str:
    name = files.study.name
    runs, artifacts = views.list_page(experiment_of_runs, name), views.run_page(entry, "/artifacts")
    parts = [
        f"[This study's runs]({runs}) · [Its figures and all its tables]({artifacts})",
        files.text(f"analysis/{name}-differences.md"),
        files.text(f"{name}.md") or "It has no tables yet. `cnaqanet report` writes them.",
        f"The tables are those that the report last wrote to `{files.folder.as_posix()}`. "
        f"The filter for this study's runs is `` {views.study_filter(name)} ``.",
    ]
    return "\n\n".join(part.strip() for part in parts if part)


def create_entry(client: Any, experiment: Any, study: str) -> Any:
    entry = client.create_run(experiment.experiment_id, tags={tags.STUDY: study}, run_name=study)
    client.set_terminated(entry.info.run_id, "FINISHED", entry.info.start_time)
    return entry


def update_entry(client: Any, entry: Any, files: StudyFiles, experiment_of_runs: Any) -> None:
    if is_deleted(entry):
        return
    names = [*files.names, PAGE] if files.names and (files.folder / PAGE).exists() else files.names
    contents = digest({name: file_digest(files.folder / name) for name in names})
    lost = names and is_lost(entry.info.artifact_uri, _FOLDER)
    if lost or entry.data.tags.get(tags.REPORT) != contents:
        _delete_report(client, entry)
        for name in names:
            place = PurePosixPath(_FOLDER, name).parent
            client.log_artifact(entry.info.run_id, str(files.folder / name), str(place))
    text = _description(files, entry, experiment_of_runs)
    wanted = {tags.TITLE: files.study.title, tags.STATE: "current", tags.REPORT: contents}
    tags.write_tags(client, entry, tags.description(entry.data.tags, text) | wanted)


def _delete_report(client: Any, entry: Any) -> None:
    """A figure that the new report lacks would go on showing old numbers."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    if tags.REPORT in entry.data.tags:
        artifacts = get_artifact_repository(entry.info.artifact_uri, client.tracking_uri)
        artifacts.delete_artifacts(_FOLDER)
