"""Does each call's work in another process.

Every workspace and every exported model has its own copy of the package `pipeline`, and one
process can hold only one. This also leaves the caller's folder, environment and torch untouched.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import weakref
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

_INSTALLED_IN = Path(__file__).resolve().parents[1]


class UserError(Exception):
    """A mistake that the caller can mend. Its text is the message that the command would give."""


class Process:
    """A running `cnaqanet._worker`. It ends when it is closed or no longer referred to."""

    def __init__(self) -> None:
        self._connection, workers_end = multiprocessing.Pipe()
        with workers_end:
            self._worker = subprocess.Popen(
                [sys.executable, "-m", "cnaqanet._worker", str(workers_end.fileno())],
                cwd=_INSTALLED_IN,  # and not the caller's folder, which may have a `pipeline`
                stdin=subprocess.DEVNULL,
                pass_fds=[workers_end.fileno()],
                start_new_session=True,  # so that Ctrl-C in another cell spares a loaded model
            )
        self._one_at_a_time = threading.Lock()
        self.close = weakref.finalize(self, _end, self._worker, self._connection, os.getpid())

    @property
    def is_alive(self) -> bool:
        return not self._connection.closed and self._worker.poll() is None

    def call(self, method: str, *arguments: Any) -> Any:
        """The value of this method of `Worker`."""
        with self._one_at_a_time:
            try:
                self._connection.send((method, arguments))
                value, error = self._connection.recv()
            except (EOFError, ConnectionError):
                status = self._worker.wait()
                raise RuntimeError(f"cnaqanet's process ended with status {status}") from None
            except BaseException:  # such as Ctrl-C. A run then stops at a checkpoint.
                with suppress(ProcessLookupError):
                    os.killpg(self._worker.pid, signal.SIGINT)
                self.close()
                raise
        if error:
            try:
                raise error
            finally:
                del error  # its traceback holds this frame, and the cycle would keep the worker
        return value


def _end(worker: subprocess.Popen[bytes], connection: Connection, owner: int) -> None:
    if os.getpid() == owner:  # a fork of the caller must not end the caller's worker
        with connection, suppress(ConnectionError):
            connection.send(None)
        worker.wait()


def call_once(method: str, *arguments: Any) -> Any:
    """In a new process, which sees every edit of the workspace so far."""
    with closing(Process()) as process:
        return process.call(method, *arguments)


def options(**values: object) -> list[str]:
    """As a command takes them: True is a flag, and None or False is left out."""
    return [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, value in values.items()
        if value is not None and value is not False
    ]
