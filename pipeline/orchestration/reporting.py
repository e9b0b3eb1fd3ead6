"""Brings the report and MLflow up to date with the published records."""

import json
from collections.abc import Sequence

from pipeline.config.catalogue import Run
from pipeline.config.project import Project
from pipeline.core.layout import state
from pipeline.core.storage import digest, write_json
from pipeline.identity.code import Code


def _fingerprint(project: Project) -> str:
    """Changes with the parameters, the report's code, any record and any file of the report."""
    files = sorted(path for path in project.layout.reports.rglob("*") if path.is_file())
    stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return digest([project.model_dump_json(), Code().of_stage("report"), stamps])


def update_report(project: Project, runs: Sequence[Run]) -> str:
    """Logs those of the runs that have a record, and returns the report's text for a terminal."""
    from pipeline.records import Record
    from pipeline.tracking.sync import sync_records

    folders = (project.layout.published(run.name) for run in runs)
    records = [Record.load(folder) for folder in folders if (folder / "metrics.json").exists()]
    if not records:
        return "There is no record to report yet."
    memo = state("reports", f"{project.profile}.json")
    last = json.loads(memo.read_bytes()) if memo.exists() else {}
    if last.get("fingerprint") != _fingerprint(project):
        from pipeline.analysis.report import write_report  # slow to import

        last = {"text": write_report(project), "fingerprint": _fingerprint(project)}
        write_json(memo, last)
    sync_records(records)
    return last["text"]
