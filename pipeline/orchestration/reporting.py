"""Brings the report and MLflow up to date with the published records.

One memo a profile lets a command with nothing to do load neither matplotlib nor MLflow. All in it
holds while its `fingerprint` does.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from pipeline.analysis.next_steps import next_steps, studies_asked_for
from pipeline.config.catalogue import Run
from pipeline.config.project import Project
from pipeline.config.slices import ids_path
from pipeline.core.errors import UserError, warn
from pipeline.core.layout import Layout, home, state
from pipeline.core.storage import digest, write_json
from pipeline.data.sources import questions_path
from pipeline.identity.kept import KEPT
from pipeline.identity.today import Today
from pipeline.orchestration.watching import own_versions
from pipeline.tracking import store, ui

if TYPE_CHECKING:
    from pipeline.analysis.results import PublishedResults

_SLOW_LIBRARIES = (
    "pandas",
    "scipy.stats",
    "matplotlib.backends.backend_pdf",
    "mlflow.store.tracking.sqlalchemy_store",
)


class _Memo(BaseModel):
    fingerprint: str
    # For a terminal, by the names of the studies shown. None until the report is written.
    texts: dict[str, str] | None = None
    studies: dict[str, Any] = {}  # each one's `StudySummary`
    # What the last sync left in MLflow, which holds while `store_stamp` does too.
    store_stamp: str = ""
    logged: list[str] = []
    deleted: list[str] = []  # those of them that the user has deleted there
    page: str = ""  # of the runs, in MLflow's UI


def import_libraries() -> None:
    """Spares `update_report` seconds, if it is called while this process would only wait.

    The report's own code is left for later, since it may be edited while the runs train.
    """
    store.prepare_environment()
    for name in _SLOW_LIBRARIES:
        import_module(name)


def update_report(project: Project, runs: Sequence[Run], study: str | None = None) -> str:
    """Logs the added systems and those of the runs that have a record. Returns the text for a
    terminal, about this study and these runs."""
    added = (run for system in project.catalogue.added.values() for run in system.runs)
    names = _published(project.layout).keys() & {*added, *(run.name for run in runs)}
    if not names:
        return "There is no record to report yet."
    models = [run.model.name for run in runs]
    studies = studies_asked_for(project, models, study)
    memo, results, key = _recall(project), None, " ".join(studies)
    if memo.texts is None or key not in memo.texts:
        from pipeline.analysis.profile import ProfileAnalysis  # these are slow to import
        from pipeline.analysis.terminal import results_text

        analysis = ProfileAnalysis(project)
        results = analysis.published
        if memo.texts is None:
            from pipeline.analysis.outputs import figure_cache
            from pipeline.analysis.report import write_files

            write_files(analysis, figure_cache())
            memo = _Memo(fingerprint=_fingerprint(project))
        texts = memo.texts or {name: results_text(analysis, [name]) for name in analysis.studies}
        memo.texts = texts | {key: results_text(analysis, studies)}
        _remember(project, memo)
    try:
        _sync(project, memo, names, results)
    except store.Outage as outage:
        warn(str(outage))
    return f"{memo.texts[key]}\n{next_steps(project, studies, models)}"


def fill_mlflow(project: Project) -> str:
    """Logs every published record, and leaves the report as it is. Returns the page of the runs."""
    memo = _recall(project)
    _sync(project, memo, _published(project.layout))
    if not memo.page:
        raise UserError("could not fill MLflow")
    count = len(memo.logged) - len(memo.deleted)
    print(f"MLflow has the {count} published runs of {project.profile}.")
    if names := ", ".join(memo.deleted):
        print(f"Deleted in MLflow, and left so: {names}. Its filter State: Deleted restores them.")
    for profile in project.profiles:
        count = len(_published(Layout(profile)))
        if count and profile != project.profile:
            runs = "1 run" if count == 1 else f"{count} runs"
            print(f"The profile {profile} has {runs}: cnaqanet ui --profile {profile}")
    return memo.page


def _sync(
    project: Project, memo: _Memo, names: Collection[str], results: "PublishedResults | None" = None
) -> None:
    """Brings MLflow and the memo up to date. `results` spares reading the records again."""
    # Only the workspace's own database shows by its file that nobody has written to it.
    unchanged = store.own_database() and memo.store_stamp == _store_stamp(project.layout)
    if unchanged and set(memo.logged).issuperset(names):
        return
    from pipeline.analysis.results import PublishedResults  # these are slow to import
    from pipeline.analysis.summaries import study_summaries
    from pipeline.tracking.sync import ProfileSync

    results = results or PublishedResults(project)
    memo.studies = memo.studies or study_summaries(project, results)
    sync = ProfileSync(project, memo.studies, results.record)
    sync.run(_published(project.layout), names)
    is_final = sync.is_final and store.own_database()
    memo.store_stamp = _store_stamp(project.layout) if is_final else ""
    memo.logged = list(sync.holders)
    memo.deleted = [name for name, (run, _) in sync.holders.items() if store.is_deleted(run)]
    memo.page = ui.list_page(sync.experiment) if sync.experiment else ""
    _remember(project, memo)


def _published(layout: Layout) -> dict[str, Path]:
    """Each record's folder, by its run's name."""
    found = sorted(layout.published("").glob("*/metrics.json"))
    return {path.parent.name: path.parent for path in found}


def _fingerprint(project: Project) -> str:
    """Changes with any record or file of the report, and with all that makes a record stale or
    decides a slice: the parameters, the code, the data and the encoders."""
    today = Today(project)
    ids = [ids_path(rule.ids) for rule in project.slices.values() if rule.ids]
    data = [project.layout.corpus_summary, *filter(None, [questions_path(project.active.data)])]
    files = _stamp([*project.layout.reports.rglob("*"), *ids, *data, KEPT])
    code, own_files = today.code.digest_files(), own_versions(today, project.catalogue)
    return digest([project.model_dump_json(), code, own_files, files])


def _store_stamp(layout: Layout) -> str:
    """Changes when MLflow is written to, moved or upgraded, loses files, or has a model to gain."""
    database = home().glob(f"{store.database().name}*")
    models = layout.data("models").glob("*/model.json")
    records = layout.data("records").glob("*/metrics.json")
    places = [Path.cwd(), *sorted(state("artifacts").glob(f"{layout.profile}*"))]
    return digest(
        [_stamp([*database, *models, *records]), list(map(str, places)), version("mlflow")]
    )


def _stamp(paths: Iterable[Path]) -> str:
    """Changes when one of these files does, and reads none of them."""
    files = {str(path): path.stat() for path in paths if path.is_file()}
    return digest({path: (file.st_size, file.st_mtime_ns) for path, file in files.items()})


def _recall(project: Project) -> _Memo:
    """The last memo if it still holds, and else an empty one."""
    fingerprint = _fingerprint(project)
    with suppress(FileNotFoundError, ValueError):
        memo = _Memo.model_validate_json(state("reports", f"{project.profile}.json").read_bytes())
        if memo.fingerprint == fingerprint:
            return memo
    return _Memo(fingerprint=fingerprint)


def _remember(project: Project, memo: _Memo) -> None:
    with store.lock():
        write_json(state("reports", f"{project.profile}.json"), memo.model_dump())
