"""What the benchmarks share: workspaces of their own, and the timing of commands in them."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

REPOSITORY = Path(__file__).parents[1]
_BIN = Path(sys.executable).parent


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the command and of the processes that it waited for
    megabytes: float  # the peak memory of the largest of them

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU)"


def timed(workspace: Path, *command: object, **variables: str) -> Timing:
    """Runs a command, with its output in a log beside the workspace."""
    environment = os.environ | {"PATH": f"{_BIN}{os.pathsep}{os.environ['PATH']}"} | variables
    started = time.perf_counter()
    with workspace.with_suffix(".log").open("a") as log:
        arguments = list(map(str, command))
        child = subprocess.Popen(arguments, cwd=workspace, env=environment, stdout=log, stderr=log)
        _, status, used = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, arguments)
    seconds = time.perf_counter() - started
    return Timing(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1_024)


@contextmanager
def editing(workspace: Path) -> Iterator[dict[str, Any]]:
    """The workspace's parameters, which are saved at the end of the block."""
    yaml = YAML()
    params = yaml.load(workspace / "params.yaml")
    yield params
    yaml.dump(params, workspace / "params.yaml")
