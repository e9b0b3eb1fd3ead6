"""Trains on a Ray cluster. Inputs go out and checkpoints come back through Ray alone."""

import os
import socket
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pipeline.core.errors import UserError, warn
from pipeline.core.layout import home
from pipeline.core.storage import write_atomically
from pipeline.identity.run_config import training_code
from pipeline.orchestration import ray_worker
from pipeline.orchestration.jobs import Job, failures, threads_each

_CHUNK = 64 * 2**20
_DEATHS_WITHOUT_PROGRESS = 3


def connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # or a retry after Ctrl-C would start a local Ray
    try:
        import ray
    except ImportError:
        raise UserError('--ray needs the extra: pip install ".[ray]"') from None
    host, _, port = address.removeprefix("ray://").rpartition(":")
    try:
        if port.isdigit():  # Ray itself would keep trying for many minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, logging_level="ERROR", log_to_driver=False)
    except ray.exceptions.RayError as error:  # such as a missing token
        raise UserError(f"the Ray cluster at {address} refused: {error}") from None
    except (OSError, ValueError, OverflowError) as error:
        raise UserError(f"no Ray cluster answers at {address}: {error}") from None
    ray.cloudpickle.register_pickle_by_value(ray_worker)
    return ray


def _checkpoints(job: Job) -> list[Path]:
    return sorted(job.checkpoints.glob("[0-9]*.safetensors"))


def _shipment(job: Job) -> Iterator[tuple[str, bytes]]:
    """What the job reads, by its path in a workspace."""
    inputs = [path for name in job.config.inputs for path in job.config.path_of(name).rglob("*")]
    code = training_code(job.config.parameters.network)
    resumable = [path.relative_to(home()) for path in _checkpoints(job)]
    for path in filter(Path.is_file, [job.config_path, *code, *inputs, *resumable]):
        with path.open("rb") as file:
            yield path.as_posix(), file.read(_CHUNK)
            while chunk := file.read(_CHUNK):
                yield path.as_posix(), chunk


def _attempt(ray: Any, worker: Any, job: Job, threads: int) -> int:
    """Returns the trainer's exit status. Its checkpoints are copied here as they appear."""
    for name, chunk in _shipment(job):
        ray.get(worker.append.remote(name, chunk))
    ray.get(worker.start.remote(job.arguments, threads))
    folder = job.checkpoints.relative_to(home()).as_posix()
    while True:
        news = ray.get(worker.poll.remote(folder, [path.name for path in _checkpoints(job)]))
        print(news["output"].decode(errors="replace"), end="", file=sys.stderr, flush=True)
        for name, content in news["files"].items():
            write_atomically(job.checkpoints / name, content)
        for path in _checkpoints(job)[:-2]:
            path.unlink()
        if news["status"] is not None:
            ray.get(worker.close.remote())
            return news["status"]


def train_on_cluster(ray: Any, jobs: Sequence[Job], per_node: int) -> list[str]:
    nodes = [
        node["Resources"] for node in ray.nodes() if node["Alive"] and "CPU" in node["Resources"]
    ]
    if not nodes:
        raise UserError("the Ray cluster has no node with a CPU to train on")
    gpu_nodes = [node for node in nodes if node.get("GPU")]
    nodes = gpu_nodes or nodes
    cores = min(int(node["CPU"] / node.get("GPU", 1)) for node in nodes)
    threads = threads_each(max(cores, 1), per_node)
    needs = {"num_cpus": min(threads, cores), "num_gpus": 1 / per_node if gpu_nodes else 0}
    actor = ray.remote(**needs)(ray_worker.Worker)
    slots = per_node * sum(int(node.get("GPU", 1)) for node in nodes)

    def train(job: Job) -> bool:
        deaths = 0
        while deaths < _DEATHS_WITHOUT_PROGRESS:
            worker, before = actor.remote(), _checkpoints(job)
            try:
                status = _attempt(ray, worker, job, threads)
                if status >= 0:  # below 0, a signal killed it
                    return status == 0
            except ray.exceptions.RayError as error:
                warn(f"{job.name}: {str(error).strip().splitlines()[-1]}")
            finally:
                ray.kill(worker)
            deaths = deaths + 1 if _checkpoints(job) == before else 0
            warn(f"{job.name} lost its worker")
        return False

    try:
        return failures(jobs, train, slots)
    finally:
        ray.shutdown()
