"""Brings the report and MLflow up to date with the published records."""

import json
from collections.abc import Sequence

from pipeline.config.catalogue import Run
from pipeline.config.project import Project
from pipeline.core.layout import state
from pipeline.core.storage import digest, write_json
from pipeline.identity.code import Code
from pipeline.tracking.store import tolerating_outage
from pipeline.tracking.sync import sync_profile
from pipeline.tracking.synced import published_records, stamps


def _fingerprint(project: Project) -> str:
    """Changes with the parameters, the report's code, any record and any file of the report."""
    files = stamps(project.layout.reports.rglob("*"))
    return digest([project.model_dump_json(), Code().of_stage("report"), files])


def _current_report(project: Project) -> str:
    """Writes the report unless it is up to date, and returns its text for a terminal."""
    memo = state("reports", f"{project.profile}.json")
    last = json.loads(memo.read_bytes()) if memo.exists() else {}
    if last.get("fingerprint") != _fingerprint(project):
        from pipeline.analysis.report import write_report  # slow to import

        last = {"text": write_report(project), "fingerprint": _fingerprint(project)}
        write_json(memo, last)
    return last["text"]


def update_report(project: Project, runs: Sequence[Run]) -> str:
    """Logs those of the runs that have a record, and returns the report's text for a terminal."""
    names = published_records(project.layout).keys() & {run.name for run in runs}
    if not names:
        return "There is no record to report yet."
    text = _current_report(project)
    with tolerating_outage():
        sync_profile(project, names)
    return text
