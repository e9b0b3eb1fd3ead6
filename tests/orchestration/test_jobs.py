import pytest

from pipeline.core import processes
from pipeline.orchestration import jobs
from tests.support import recipe


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def make(cores, gigabytes, threads=None, gpu=False):
        for module in (jobs, processes):
            monkeypatch.setattr(module, "cores", lambda: cores)
        (tmp_path / "memory.max").write_text(f"{gigabytes * 2**30}\n")
        monkeypatch.setattr(jobs, "_CONTAINER_LIMIT", tmp_path / "memory.max")
        monkeypatch.setattr(jobs, "_may_use_a_gpu", lambda: gpu)
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads or ""))

    return make


@pytest.mark.parametrize(
    ("given", "model", "runs", "expected"),
    [
        ({"cores": 2, "gigabytes": 64}, "simple_ne", 5, 2),
        ({"cores": 16, "gigabytes": 64}, "simple_ne", 5, 5),
        ({"cores": 16, "gigabytes": 12}, "simple_ne", 5, 4),
        ({"cores": 16, "gigabytes": 12}, "best", 5, 2),
        ({"cores": 16, "gigabytes": 2}, "best", 5, 1),
        ({"cores": 16, "gigabytes": 64, "threads": 8}, "simple_ne", 5, 2),
        ({"cores": 16, "gigabytes": 64, "gpu": True}, "simple_ne", 5, 1),
    ],
)
def test_jobs_follow_the_cores_the_memory_and_the_runs(machine, given, model, runs, expected):
    machine(**given)
    assert jobs.jobs_that_fit([recipe(model)] * runs) == expected


def test_the_last_runs_share_all_cores(machine):
    machine(cores=4, gigabytes=64)
    assert jobs.threads_of_runs(6, jobs=4) == [1, 1, 1, 1, 2, 2]
    assert jobs.threads_of_runs(4, jobs=2) == [2, 2, 2, 2]
