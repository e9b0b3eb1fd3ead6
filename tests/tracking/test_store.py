"""Stores that are old, damaged or someone else's, and uploads that fail."""

import json
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from alembic import command
from mlflow import MlflowClient
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from mlflow.tracking._tracking_service.utils import _tracking_store_registry

from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.orchestration import reporting
from pipeline.orchestration.reporting import fill_mlflow, update_report
from pipeline.records import Record
from pipeline.tracking import internals, store, tags
from pipeline.tracking.live import log_progress
from pipeline.tracking.packaging import log_model
from pipeline.tracking.store import connect, runs_experiment, runs_in
from pipeline.tracking.sync import sync_records
from tests.records import fake_record, first
from tests.support import ROOT, free_port, params

RELEASED = ROOT / "tests/released/format-1"


@pytest.fixture
def project(in_tmp):
    project = Project.of(params())
    fake_record(project, "simple_ne", first(4))
    return project


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    """A database to copy, since MLflow takes seconds to make one."""
    folder = tmp_path_factory.mktemp("empty")
    internals.migrate(f"sqlite:///{folder / 'mlflow.db'}", folder / ".state/artifacts")
    return folder / "mlflow.db"


def as_in_a_new_process():
    for engine in SqlAlchemyStore._engine_map.values():
        engine.dispose()
    _tracking_store_registry._get_store_with_resolved_uri.cache_clear()


def runs(profile="demo"):
    client = connect()
    return runs_in(client, runs_experiment(client, profile))


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def make_older(path):
    """Takes MLflow's own last migration back."""
    command.downgrade(_get_alembic_config(f"sqlite:///{path.resolve()}"), "-1")


def make_newer(path):
    sql(path, "UPDATE alembic_version SET version_num = 'f00dfeed0000'")


def overwrite(path):
    path.write_text("This is no database. " * 100)


def damage_the_runs(path):
    """The database still opens, and answers other queries."""
    ((page,),) = sql(path, "SELECT rootpage FROM sqlite_master WHERE name = 'runs'")
    ((size,),) = sql(path, "PRAGMA page_size")
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def test_the_workspaces_older_store_is_backed_up_and_migrated_with_its_notes(
    project, empty, capsys
):
    shutil.copy(empty, "mlflow.db")
    fill_mlflow(project)
    (run,) = runs()
    connect().set_tag(run.info.run_id, tags.DESCRIPTION, "My note")
    make_older(Path("mlflow.db"))
    older = sql("mlflow.db", "SELECT * FROM alembic_version")
    as_in_a_new_process()
    fake_record(project, "simple_baseline", first(3))
    fill_mlflow(project)
    notes = {run.info.run_name: run.data.tags[tags.DESCRIPTION] for run in runs()}
    assert len(notes) == 2 and notes["simple_ne-13"] == "My note"
    (backup,) = Path().glob("mlflow.db?*")
    assert sql(backup, "SELECT * FROM alembic_version") == older
    assert sql(backup, "SELECT 1 FROM tags WHERE value = 'My note'")
    assert capsys.readouterr().err.count(backup.name) == 1


def test_an_untouched_store_is_opened_again_by_another_release_of_mlflow(project, monkeypatch):
    before = reporting._store_stamp(project.layout)
    monkeypatch.setattr(reporting, "version", lambda package: "3.99")
    assert reporting._store_stamp(project.layout) != before


def fail_to_migrate(path):
    """It claims an early schema, so a migration adds a column that is there already."""
    sql(path, "UPDATE alembic_version SET version_num = '451aebb31d03'")


@pytest.mark.filterwarnings("ignore:Unnamed CHECK")
@pytest.mark.parametrize(
    ("name", "spoil", "remedy"),
    [
        ("mlflow.db", overwrite, "is damaged .*move it aside, and `cnaqanet ui` makes a new one"),
        ("mlflow.db", damage_the_runs, "is damaged .*move it aside"),
        ("mlflow.db", fail_to_migrate, "could not be migrated .*move it aside"),
        ("mlflow.db", make_newer, "newer MLflow .*pip install --upgrade mlflow"),
        ("theirs.db", make_older, r'backup.*mlflow db upgrade "\$MLFLOW_TRACKING_URI"'),
    ],
)
def test_a_store_that_cannot_be_used_is_left_alone_and_its_remedy_said_once(
    project, empty, in_tmp, monkeypatch, capsys, name, spoil, remedy
):
    shutil.copy(empty, name)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{in_tmp / name}")
    monkeypatch.setattr("pipeline.analysis.report.write_files", lambda *_: {})  # which is slow
    record = Record.load(project.layout.published("simple_ne-13"))
    spoil(in_tmp / name)
    spoilt = (in_tmp / name).read_bytes()
    capsys.readouterr()

    log_progress(in_tmp, json.dumps(record.metrics | {"history": []}).encode(), 9, None)
    sync_records([record])
    update_report(project, project.choose())
    (said,) = capsys.readouterr().err.splitlines()
    with pytest.raises(UserError, match=remedy) as refusal:
        fill_mlflow(project)
    assert str(refusal.value) in said and "later" not in said
    if spoil is not damage_the_runs:  # whose sound tables are written to
        assert (in_tmp / name).read_bytes() == spoilt
    if spoil is overwrite:
        (in_tmp / name).rename(in_tmp / "aside")
        fill_mlflow(project)
        assert len(runs()) == 1


@pytest.fixture
def server():
    """It answers `answers` requests as an empty store does, and then hangs, counting `waiting`."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if served.answers:
                served.answers -= 1
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n{}")
            else:
                served.waiting += 1
                over.wait()

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.waiting = 0
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield served
        over.set()
        served.shutdown()


@pytest.mark.parametrize(
    ("answers", "waits", "fault"),
    [(None, 0, "cannot be reached"), (0, 2, "does not answer"), (2, 2, "does not answer")],
    ids=["down", "hangs", "hangs after a while"],
)
def test_a_server_that_fails_costs_little_time_one_warning_and_no_run(
    project, server, empty, in_tmp, monkeypatch, capsys, answers, waits, fault
):
    server.answers, port = answers, free_port() if answers is None else server.server_port
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1" if answers else "600")
    monkeypatch.setattr(store, "_SECONDS_TO_ANSWER", 2)
    monkeypatch.setattr("pipeline.analysis.report.write_files", lambda *_: {})  # which is slow
    record = Record.load(project.layout.published("simple_ne-13"))
    started = time.monotonic()
    for _ in range(5):  # runs
        log_progress(in_tmp, json.dumps(record.metrics | {"history": []}).encode(), 9, None)
        sync_records([record])
    update_report(project, project.choose())
    assert server.waiting == waits and time.monotonic() - started < 60
    (said,) = capsys.readouterr().err.splitlines()
    assert fault in said and "`cnaqanet ui` fills it in" in said and "secret" not in said

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    shutil.copy(empty, "mlflow.db")
    fill_mlflow(project)
    assert [run.data.metrics["f1"] for run in runs()] == [record.summary.f1]


def test_another_database_has_its_files_where_git_ignores_them(project, in_tmp, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{in_tmp / 'new/theirs.db'}")
    fill_mlflow(project)
    assert {path.name for path in in_tmp.iterdir()} == {".state", "reports", "new"}
    assert connect().list_artifacts(runs()[0].info.run_id, "record")


def test_a_failed_upload_leaves_no_pending_model(in_tmp, empty, monkeypatch):
    def fail(*_):
        raise OSError("no space")

    def statuses():
        return [model.status for model in client.search_logged_models([run.info.experiment_id])]

    shutil.copy(empty, "mlflow.db")
    record = Record.load(RELEASED / "record")
    sync_records([record])
    client, (run,) = connect(), runs(record.summary.profile)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="no space"):
        patch.setattr(MlflowClient, "log_model_artifacts", fail)
        log_model(client, run, RELEASED / "model", record.summary)
    assert statuses() == []

    # As an upload leaves it that is killed, and a user's own that is under way.
    name = f"{record.summary.model}_{record.summary.seed}"
    client.create_logged_model(run.info.experiment_id, name, run.info.run_id)
    client.create_logged_model(run.info.experiment_id, "mine", run.info.run_id)
    log_model(client, run, RELEASED / "model", record.summary)
    assert sorted(statuses()) == ["PENDING", "READY"]
