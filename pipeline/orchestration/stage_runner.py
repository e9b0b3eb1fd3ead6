"""Drives DVC, in this process: a kill then takes DVC down too."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from pipeline.core.errors import UserError, warn
from pipeline.core.layout import state

_DVC_INTERRUPTED = 252


@contextmanager
def exclusive_run() -> Iterator[None]:
    os.environ.setdefault("DVC_NO_ANALYTICS", "1")
    # The stages say `python`, which must be this one even if its environment is not activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    state().mkdir(exist_ok=True)
    try:
        lock = FileLock(state("run.lock")).acquire(timeout=0)
    except Timeout:
        raise UserError("another `cnaqanet run` is at work in this workspace") from None
    with lock:
        _clear_dead_locks()
        _drop_torn_lockfile()
        yield


def _is_running(pid: int, since: float) -> bool:
    """A zombie, or a later process with the same number, holds nothing. DVC would think it did."""
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= since + 1
    except psutil.NoSuchProcess:
        return False


def _clear_dead_locks() -> None:
    path = Path(".dvc", "tmp", "rwlock")
    if not path.exists():
        return
    try:
        locks = json.loads(path.read_bytes())
    except ValueError:
        locks = {}
    readers = [holder for holders in locks.get("read", {}).values() for holder in holders]
    holders = [*readers, *locks.get("write", {}).values()]
    if any(_is_running(holder["pid"], path.stat().st_mtime) for holder in holders):
        raise UserError("DVC is at work in this workspace; wait for it to end")
    path.unlink()


def _drop_torn_lockfile() -> None:
    """DVC rewrites dvc.lock in place. Its run cache knows all that a torn one did."""
    from dvc.exceptions import DvcException
    from dvc.schema import COMPILED_LOCKFILE_SCHEMA
    from dvc.utils.strictyaml import load

    path = Path("dvc.lock")
    try:
        if path.exists():
            load(str(path), schema=COMPILED_LOCKFILE_SCHEMA)
    except DvcException:
        warn(f"dvc.lock is damaged; it was moved to {path.replace(state('damaged-dvc.lock'))}")


def repro(targets: Sequence[str]) -> bool:
    """Whether every stage succeeded. Without targets, runs all."""
    from dvc.cli import main

    status = main(["repro", *targets])
    if status == _DVC_INTERRUPTED:
        raise KeyboardInterrupt
    return status == 0


def up_to_date(targets: Sequence[str]) -> bool:
    """Whether these stages, and all before them, have nothing to do."""
    from dvc.repo import Repo

    with Repo() as repo:
        return not repo.status(list(targets), with_deps=True)


def untrained(targets: Sequence[str]) -> list[str]:
    """The `train` stages whose model neither the workspace nor DVC's run cache has."""
    from dvc.repo import Repo, lock_repo
    from dvc.stage.cache import RunCacheNotFoundError

    missing = []
    with Repo() as repo, lock_repo(repo):
        for target in targets:
            stage = repo.stage.get_target(target)
            try:
                if stage.changed():
                    stage.remove_outs(force=True)
                    repo.stage_cache.restore(stage)
            except RunCacheNotFoundError:
                missing.append(target)
    return missing
