"""A study's entry in MLflow: its finding as the description, and its files as artifacts."""

from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from pipeline.core.storage import digest, file_digest
from pipeline.tracking import tags, ui
from pipeline.tracking.internals import artifacts_at
from pipeline.tracking.store import is_deleted, is_lost

if TYPE_CHECKING:
    from pipeline.analysis.summaries import StudySummary

_FOLDER = "report"  # among the entry's artifacts. All in it is replaced with each new report.


def create_entry(client: Any, experiment: Any, study: str) -> Any:
    entry = client.create_run(experiment.experiment_id, tags={tags.STUDY: study}, run_name=study)
    client.set_terminated(entry.info.run_id, "FINISHED", entry.info.start_time)
    return entry


def update_entry(
    client: Any, entry: Any, study: "StudySummary", folder: Path, of_runs: Any
) -> None:
    """`folder` is the report's, and `of_runs` the experiment that has the study's runs."""
    if is_deleted(entry):
        return
    contents = digest({name: file_digest(folder / name) for name in study["files"]})
    logged = entry.data.tags.get(tags.REPORT)
    if logged != contents or (study["files"] and is_lost(entry.info.artifact_uri, _FOLDER)):
        if logged:  # a figure that the new report lacks would go on showing old numbers
            artifacts_at(client, entry.info.artifact_uri).delete_artifacts(_FOLDER)
        for name in study["files"]:
            place = PurePosixPath(_FOLDER, name).parent
            client.log_artifact(entry.info.run_id, str(folder / name), str(place))
    links = [f"[This study's runs]({ui.list_page(of_runs, entry.data.tags[tags.STUDY])})"]
    if study["files"]:
        links.append(f"[Its tables and figures]({ui.run_page(entry, '/artifacts')})")
    else:
        links.append("`cnaqanet report` has written no table of it yet.")
    if study["page"]:
        page = ui.run_page(entry, f"/artifacts/{_FOLDER}/{study['page']}")
        links.append(f"[The report, with every caveat]({page})")
    text = f"{' · '.join(links)}\n\n{study['finding']}"
    wanted = {tags.TITLE: study["title"], tags.STATE: "current", tags.REPORT: contents}
    tags.write_tags(client, entry, tags.description(entry.data.tags, text) | wanted)
