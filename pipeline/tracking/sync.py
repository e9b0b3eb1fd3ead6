"""The ways to bring MLflow up to date. Each is safe to repeat, and to cut short."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from pipeline.config.project import Project
from pipeline.tracking.store import Attempts, connect, store_lock, tolerating_outage
from pipeline.tracking.synced import LastSync, Synced

if TYPE_CHECKING:
    from pipeline.records import Record


def sync_records(records: Iterable["Record"]) -> None:
    """Logs runs as they end, before they are published. No failure here fails a run."""
    from pipeline.tracking.experiments import runs_experiment
    from pipeline.tracking.records import log_record

    with tolerating_outage():
        client = connect()
        attempts = Attempts(client)
        for record in records:
            with attempts.to_log(record.folder.name), store_lock():
                log_record(client, runs_experiment(client, record.summary.profile), record)


def sync_profile(project: Project, names: Collection[str]) -> Synced:
    """Logs these published runs and the studies, and marks how each run stands. Raises `Outage`."""
    last = LastSync(project)
    synced = last.still_covering(names)
    if synced is None:
        from pipeline.tracking.profile import ProfileSync  # it loads pandas

        synced = ProfileSync(project).run(names)
        last.note(synced)
    return synced
