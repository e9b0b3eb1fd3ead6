"""Runs a stage's command in a process of its own, with its output in a log.

Importing torch and MLflow takes longer than many stages do. So on Linux, stages are forked from
one process that has imported them. The project's own code is still imported anew for each.
"""

import multiprocessing
import os
import re
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import connection
from pathlib import Path
from typing import Any, TypeVar

from pipeline.core.errors import UserError
from pipeline.orchestration.stopping import Stopped

# None of these touches CUDA as it is imported. A fork of a process that has cannot use a GPU.
_SLOW_IMPORTS = [
    "torch", "torch._dynamo", "pandas", "pyarrow.parquet", "scipy.optimize", "pydantic.main",
    "mlflow.pyfunc", "mlflow.store.tracking.sqlalchemy_store",
]  # fmt: skip
_LONGEST_SOCKET_FOLDER = 60
Answer = TypeVar("Answer")


class StageFailed(UserError):
    def __init__(self, log: Path, status: int) -> None:
        lines = log.read_text(errors="replace").strip().splitlines() or ["it printed nothing"]
        errors = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
        cause = f"it was killed by signal {-status}" if status < 0 else [lines[-1], *errors][-1]
        super().__init__(f"{cause} (log: {log})")


def _run_command(command: str, environment: Mapping[str, str], log: Path) -> None:
    """The stage's process."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ.update(environment)
    with log.open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    if "torch" in sys.modules:  # it read the variable when it was imported
        sys.modules["torch"].set_num_threads(int(environment["OMP_NUM_THREADS"]))
    if plain := re.fullmatch(r"python -m ([\w.]+)", command):
        sys.argv = [plain[1]]
        runpy.run_module(plain[1], run_name="__main__")
    else:  # a user has changed the command, or added a stage
        sys.exit(subprocess.call(command, shell=True))


@contextmanager
def _short_temporary_folder() -> Iterator[None]:
    """For the fork server's socket, whose whole path may have only 107 bytes."""
    usual = tempfile.gettempdir()
    tempfile.tempdir = usual if len(os.fsencode(usual)) <= _LONGEST_SOCKET_FOLDER else "/tmp"
    try:
        yield
    finally:
        tempfile.tempdir = usual


class Launcher:
    def __init__(self, echo: Callable[[str], None]) -> None:
        self._echo = echo
        self._context: Any = multiprocessing.get_context("spawn")
        self._turn = threading.Lock()  # `multiprocessing` polls all its children, unguarded

    def warm_up(self) -> None:
        """Starts the slow imports in the background. Call it from the main thread."""
        if sys.platform != "linux":
            return
        from multiprocessing import forkserver

        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(_SLOW_IMPORTS)
        # The server inherits this, and so outlives a signal that is meant for the runs.
        handlers = {n: signal.signal(n, signal.SIG_IGN) for n in (signal.SIGINT, signal.SIGTERM)}
        with _short_temporary_folder():
            forkserver.ensure_running()
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def ask(self, function: Callable[..., Answer], *arguments: Any) -> Answer:
        """Calls a function that needs torch, which this process stays free of."""
        with ProcessPoolExecutor(1, self._context) as pool:
            return pool.submit(function, *arguments).result()

    def run(
        self,
        command: str,
        environment: Mapping[str, str],
        log: Path,
        must_stop: Callable[[], bool],
    ) -> None:
        """Raises `StageFailed` or `Stopped`."""
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")
        process = self._context.Process(target=_run_command, args=(command, environment, log))
        with self._turn:
            process.start()
        told_to_stop, ended = False, False
        with log.open(errors="replace") as output:
            while not ended:
                ended = bool(connection.wait([process.sentinel], timeout=0.1))
                self._echo(output.read())
                if must_stop() and not (told_to_stop or ended):
                    told_to_stop = True
                    process.terminate()
        with self._turn:
            process.join()
        if process.exitcode:
            raise Stopped if must_stop() else StageFailed(log, process.exitcode)
