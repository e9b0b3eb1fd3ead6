"""Brings the report and MLflow up to date with the published records."""

import json
from collections.abc import Sequence
from importlib import import_module

from pipeline.config.catalogue import Run
from pipeline.config.project import Project
from pipeline.config.slices import ids_path
from pipeline.core.layout import state
from pipeline.core.storage import digest, write_json
from pipeline.identity.code import Code
from pipeline.tracking.store import prepare_environment, tolerating_outage
from pipeline.tracking.sync import sync_profile
from pipeline.tracking.synced import published_records, stamps

_SLOW_LIBRARIES = (
    "pandas",
    "scipy.stats",
    "matplotlib.backends.backend_pdf",
    "mlflow.store.tracking.sqlalchemy_store",
)


def import_libraries() -> None:
    """Spares `update_report` seconds, if it is called while this process would only wait.

    The report's own code is left for later, since it may be edited while the runs train.
    """
    prepare_environment()
    for name in _SLOW_LIBRARIES:
        import_module(name)


def _fingerprint(project: Project) -> str:
    """Changes with the parameters, the report's code, any record, any file of the report, and
    whatever may decide a slice."""
    from pipeline.records.scored_questions import local_source  # it loads pandas

    ids = [ids_path(rule.ids) for rule in project.slices.values() if rule.ids]
    sources = [local_source(project, on) for on in (None, *project.active.evaluate_on)]
    data = [project.layout.corpus_summary, *filter(None, sources)]
    files = stamps([*project.layout.reports.rglob("*"), *ids, *data])
    return digest([project.model_dump_json(), Code().of_stage("report"), files])


def _current_report(project: Project) -> dict[str, str]:
    """Writes the report unless it is up to date, and returns each study's text for a terminal."""
    memo = state("reports", f"{project.profile}-studies.json")
    last = json.loads(memo.read_bytes()) if memo.exists() else {}
    if last.get("fingerprint") != _fingerprint(project):
        from pipeline.analysis.figure_store import FigureStore  # slow to import
        from pipeline.analysis.report import write_files

        texts = write_files(project, FigureStore(project.profile))
        last = {"texts": list(texts.items()), "fingerprint": _fingerprint(project)}
        write_json(memo, last)
    return dict(last["texts"])


def update_report(project: Project, runs: Sequence[Run], study: str | None = None) -> str:
    """Logs the added systems and those of the runs that have a record. Returns the text for a
    terminal, of this study or else of all."""
    added = (run for system in project.catalogue.added.values() for run in system.runs)
    names = published_records(project.layout).keys() & {*added, *(run.name for run in runs)}
    if not names:
        return "There is no record to report yet."
    texts = _current_report(project)
    with tolerating_outage():
        sync_profile(project, names)
    shown = [texts[study]] if study and study in texts else texts.values()
    return "\n".join([*shown, project.layout.report_notice])
