"""Trains on a Ray cluster. Inputs go out and checkpoints come back through Ray alone."""

import os
import queue
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.config.parts import modules_loaded_by_name
from pipeline.core.errors import UserError, warn
from pipeline.core.layout import Layout, home, run_name
from pipeline.core.processes import threads_each
from pipeline.core.storage import write_atomically
from pipeline.embeddings.weights import files_in, local_folder, sent_copy
from pipeline.identity.code import Code
from pipeline.identity.kept import KEPT
from pipeline.identity.run_config import RunConfig
from pipeline.orchestration import ray_worker
from pipeline.orchestration.launcher import StageFailed
from pipeline.orchestration.stopping import Stopped
from pipeline.tracking.live import followed

_TRAINER = "pipeline.orchestration.ray_trainer"
_SOURCE_FILES = ("model.json", "weights.safetensors")
_CHUNK = 64 * 2**20
_DEATHS_WITHOUT_PROGRESS = 3


def _connect(address: str) -> Any:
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


def _checkpoints(folder: Path) -> list[Path]:
    return sorted(folder.glob(ray_worker.CHECKPOINTS))


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield file.read(_CHUNK)  # even of an empty file
        while chunk := file.read(_CHUNK):
            yield chunk


@dataclass
class _Worker:
    """An actor, which trains one run after another and keeps the files that it has been sent."""

    actor: Any
    sent: set[Path] = field(default_factory=set)


class Job(NamedTuple):
    """One run, as a worker is given it."""

    config: RunConfig
    seed: int
    source: Path | None  # the saved model that it starts from, on this machine

    @property
    def name(self) -> str:
        return run_name(self.config.model, self.seed)

    @property
    def checkpoints(self) -> Path:
        return self.config.checkpoints(self.seed)

    @property
    def source_there(self) -> Path:
        return Path("sources", self.config.run_id(self.seed))


class Cluster:
    def __init__(self, address: str, per_node: int) -> None:
        self._ray = ray = _connect(address)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        nodes = [node for node in nodes if "CPU" in node]
        if not nodes:
            raise UserError("the Ray cluster has no node with a CPU to train on")
        gpu_nodes = [node for node in nodes if node.get("GPU")]
        nodes = gpu_nodes or nodes
        cores = max(min(int(node["CPU"] / node.get("GPU", 1)) for node in nodes), 1)
        self._threads = threads_each(per_node, cores)
        # At most a fair share: actors are kept, so one that found no room would never start.
        cpus = min(self._threads, cores // per_node or cores / per_node)
        needs = {"num_cpus": cpus, "num_gpus": 1 / per_node if gpu_nodes else 0}
        self._actor_class = ray.remote(**needs)(ray_worker.Worker)
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._code = Code()
        self.places = per_node * sum(int(node.get("GPU", 1)) for node in nodes)

    def close(self) -> None:
        while not self._idle.empty():
            with suppress(self._ray.exceptions.RayError):
                self._ray.get(self._idle.get().actor.close.remote())
        self._ray.shutdown()

    def _send(self, worker: _Worker, job: Job) -> None:
        """What the run reads, under the paths that it has in a workspace."""
        config, checkpoints = job.config, job.checkpoints
        by_name = modules_loaded_by_name(config.parameters)
        code = self._code.files_to_run(_TRAINER, "stages.train", *by_name)
        inputs = [path for name in config.inputs for path in config.path_of(name).rglob("*")]
        files = {path: path for path in (*code, KEPT, *inputs) if path.is_file()}  # there, and here
        pretrained = config.parameters.network.pretrained
        if pretrained and (folder := local_folder(pretrained)):
            there = sent_copy(pretrained).relative_to(home())
            files |= {there / path.name: path for path in files_in(folder)}
        if job.source:
            files |= {job.source_there / name: job.source / name for name in _SOURCE_FILES}
        unsent = {there: here for there, here in files.items() if there not in worker.sent}
        resumable = {path.relative_to(home()): path for path in _checkpoints(checkpoints)}
        for there, here in (unsent | resumable).items():
            for chunk in _chunks(here):
                self._ray.get(worker.actor.append.remote(there.as_posix(), chunk))
        worker.sent.update(unsent)

    def _attempt(self, worker: _Worker, job: Job, log: Path, must_stop: Callable[[], bool]) -> int:
        """Returns the trainer's exit status. Its checkpoints are copied here as they appear."""
        get, actor, config, checkpoints = self._ray.get, worker.actor, job.config, job.checkpoints
        while not self._ray.wait([actor.__ray_ready__.remote()], timeout=1)[0]:  # for a free node
            if must_stop():
                raise Stopped
        self._send(worker, job)
        path = Layout(config.profile).config(config.model).as_posix()
        arguments = ["-m", _TRAINER, path, str(job.seed)]
        arguments += [job.source_there.as_posix()] if job.source else []
        folder = checkpoints.relative_to(home()).as_posix()
        # The second file makes the folder, whose name may be one that the run had before.
        files = {path: config.model_dump_json(), f"{folder}/.here": ""}
        get(actor.start.remote(files, arguments, self._threads))
        while True:
            known = [path.name for path in _checkpoints(checkpoints)]
            news = get(actor.poll.remote(folder, known, must_stop()))
            print(news["output"].decode(errors="replace"), end="", file=sys.stderr, flush=True)
            with log.open("ab") as file:
                file.write(news["output"])
            for name, content in news["files"].items():
                write_atomically(checkpoints / name, content)
            for old in _checkpoints(checkpoints)[:-2]:
                old.unlink()
            if news["status"] is not None:
                return news["status"]

    def _attempt_anywhere(self, job: Job, log: Path, must_stop: Callable[[], bool]) -> int | None:
        """None if the worker died."""
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker = _Worker(self._actor_class.remote())
        try:
            status = self._attempt(worker, job, log, must_stop)
        except self._ray.exceptions.RayError as error:
            warn(f"{job.name}: {str(error).strip().splitlines()[-1]}")
            self._ray.kill(worker.actor)
            return None
        self._idle.put(worker)
        return status if status >= 0 else None  # below 0, a signal killed the trainer

    def train(self, job: Job, log: Path, must_stop: Callable[[], bool]) -> None:
        """Leaves the run's finished checkpoint here, or raises `StageFailed` or `Stopped`."""
        checkpoints, deaths = job.checkpoints, 0
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")
        while deaths < _DEATHS_WITHOUT_PROGRESS:
            before = _checkpoints(checkpoints)
            with followed(checkpoints):
                status = self._attempt_anywhere(job, log, must_stop)
                if status and not must_stop():  # inside, so that MLflow hears of the failure
                    raise StageFailed(log, status)
            if status == 0:
                return
            if must_stop():
                raise Stopped
            deaths = deaths + 1 if _checkpoints(checkpoints) == before else 0
            warn(f"{job.name} lost its worker")
        raise UserError(f"it lost its worker {deaths} times with no new checkpoint (log: {log})")
