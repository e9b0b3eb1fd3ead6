"""One `cnaqanet run` at a time, and none stopped by what a killed run or a merge left behind."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from pipeline.core.errors import UserError, warn
from pipeline.core.layout import state


@contextmanager
def exclusive_run() -> Iterator[None]:
    state().mkdir(exist_ok=True)
    try:
        lock = FileLock(state("run.lock")).acquire(timeout=0)
    except Timeout:
        raise UserError("another `cnaqanet run` is at work in this workspace") from None
    with lock:
        _clear_dead_claims()
        for path in [*Path().glob("dvc.lock"), *Path("studies").rglob("dvc.lock")]:
            if re.search(rb"^<{7}", path.read_bytes(), re.MULTILINE):  # git's mark of a conflict
                set_aside(path)
        yield


def set_aside(lock_file: Path) -> None:
    """Moves a damaged dvc.lock away. DVC's run cache knows all that it did."""
    kept = lock_file.replace(state("-".join(["damaged", *lock_file.parts])))
    warn(f"{lock_file} is damaged; it was moved to {kept}")


def _is_running(pid: int, since: float) -> bool:
    """A zombie, or a later process with the same number, holds nothing. DVC would think it did."""
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= since + 1
    except psutil.NoSuchProcess:
        return False


def _clear_dead_claims() -> None:
    """DVC notes in this file which process reads or writes which of the stages' files."""
    path = Path(".dvc", "tmp", "rwlock")
    if not path.exists():
        return
    try:
        claims = json.loads(path.read_bytes())
    except ValueError:
        claims = {}
    readers = [holder for holders in claims.get("read", {}).values() for holder in holders]
    holders = [*readers, *claims.get("write", {}).values()]
    if any(_is_running(holder["pid"], path.stat().st_mtime) for holder in holders):
        raise UserError("DVC is at work in this workspace; wait for it to end")
    path.unlink()
