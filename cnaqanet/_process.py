"""Runs the `cnaqanet` command for a caller in Python: arguments go in, and JSON comes out.

Every workspace and every exported model has its own copy of the package `pipeline`, and one
process can hold only one. This also leaves the caller's folder, environment and torch untouched.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from cnaqanet._launch import UserError

_WORKER = Path(__file__).resolve().with_name("_worker.py")
_UNKNOWN_ARGUMENTS = 2  # the status with which a command refuses its arguments


class Command:
    """A running command of the code in `folder`, which is a workspace or the installed release."""

    def __init__(self, folder: Path, arguments: list[str], *, piped: bool) -> None:
        self._failure = tempfile.TemporaryFile()  # noqa: SIM115
        self._owner, descriptor = os.getpid(), self._failure.fileno()
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(_WORKER), str(folder), str(descriptor), *arguments],
            cwd=folder,
            stdin=subprocess.PIPE if piped else subprocess.DEVNULL,
            stdout=subprocess.PIPE if piped else None,
            pass_fds=[descriptor],
            start_new_session=True,  # so that Ctrl-C in another cell spares a loaded model
        )

    @contextmanager
    def passing_on_interrupts(self) -> Iterator[None]:
        """After Ctrl-C the command gets the signal too, and a run stops at a checkpoint."""
        try:
            yield
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGINT)
            self.process.communicate()
            raise

    def error(self) -> Exception:
        """Waits for a command that has failed, and returns what to raise."""
        status = self.process.wait()
        self._failure.seek(0)
        failure = self._failure.read().decode()
        if failure.startswith("error: "):
            return UserError(failure.removeprefix("error: "))
        if status == _UNKNOWN_ARGUMENTS:
            return UserError(
                "cnaqanet refused this call's arguments, and has printed why. "
                "If an earlier release made the workspace, run `cnaqanet upgrade`."
            )
        if failure or status < 0:
            return RuntimeError(failure or f"cnaqanet was ended by signal {-status}")
        return UserError(f"cnaqanet ended with status {status}, and has printed why")

    def close(self) -> None:
        if os.getpid() == self._owner:  # a fork of the caller must not end the caller's process
            with suppress(BrokenPipeError), self._failure, self.process:
                self.process.kill()


def run_command(folder: Path, arguments: list[str], *, prints_json: bool = True) -> Any:
    """Returns the value that the command prints last. Without `prints_json`, it prints as usual."""
    with closing(Command(folder, arguments, piped=prints_json)) as command:
        with command.passing_on_interrupts():
            printed, _ = command.process.communicate()
        if command.process.returncode:
            raise command.error()
    return json.loads(printed.splitlines()[-1]) if prints_json else None


def options(**values: object) -> list[str]:
    """Keywords as a command's options: True is a flag, and None or False is left out."""
    return [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, value in values.items()
        if value is not None and value is not False
    ]
