import pytest

from pipeline.config.project import Project
from pipeline.records import Record
from pipeline.tracking.store import connect
from pipeline.tracking.sync import sync_record, sync_run
from tests.records import fake_record, first
from tests.support import params


@pytest.fixture
def client(tmp_path, monkeypatch):
    folder = tmp_path / "my study? 100%25 #1"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("DVC_ROOT", str(folder))
    client = connect()
    assert [path.name for path in tmp_path.iterdir()] == [folder.name]
    assert (folder / "mlflow.db").stat().st_size
    return client


def runs(client):
    return client.search_runs([client.get_experiment_by_name("cnaqanet-demo").experiment_id])


def test_a_run_is_filled_in_once_however_often_it_is_synced(client):
    project = Project.of(params())
    record = Record.load(fake_record(project, "simple_ne", first(4), run_id="x' OR 1=1 --"))
    history = record.history.to_dict("records")
    for rows in ([], history[:1], history[:1]):
        sync_run(client, record.metrics, rows)
    sync_record(client, record)
    sync_run(client, record.metrics, history[:1])  # the same run, training again
    sync_record(client, record)
    (run,) = runs(client)
    assert (run.info.run_name, run.info.status) == ("simple_ne-13", "FINISHED")
    assert run.data.params["numbers.extractor"] == "paper"
    assert (run.data.metrics["f1"], run.data.metrics["span.f1"]) == pytest.approx((47.5, 70))
    assert [m.step for m in client.get_metric_history(run.info.run_id, "train_loss")] == [1, 2]
    assert len(client.list_artifacts(run.info.run_id, "record")) == 3

    # Other scores for the same run replace it; other parameters are a run beside it.
    sync_record(
        client, Record.load(fake_record(project, "simple_ne", first(5), run_id="x' OR 1=1 --"))
    )
    assert [run.data.metrics["f1"] for run in runs(client)] == pytest.approx([57.5])
    sync_record(client, Record.load(fake_record(project, "simple_ne", first(6), run_id="new")))
    assert sorted(run.data.metrics["f1"] for run in runs(client)) == pytest.approx([57.5, 65])
