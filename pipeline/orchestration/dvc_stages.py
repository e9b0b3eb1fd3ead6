"""Has DVC check, restore and record single stages. Every call past DVC's public API is here.

`dvc repro` is serial, reads every stage of the workspace, and rewrites a whole lock file after
each stage. This reads only the stages that it is asked for, lets several run at once, and writes
the lock files now and then. What a kill keeps from them, DVC's run cache restores.
"""

import logging
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from dvc.dvcfile import ProjectFile
from dvc.exceptions import DvcException
from dvc.repo import Repo, lock_repo
from dvc.rwlock import rwlock
from dvc.stage.cache import RunCacheNotFoundError

from pipeline.config.catalogue import ROOT
from pipeline.core.errors import UserError
from pipeline.orchestration.locks import set_aside

_WORK_PER_LOCK_WRITE = 50  # so that writing lock files takes about a fiftieth of the time


class DvcStages:
    """The stages of some dvc.yaml files, with the parameters as they are when each is opened."""

    def __init__(self) -> None:
        logging.getLogger("dvc").setLevel(logging.WARNING)
        self._turn = threading.Lock()
        self._unwritten: dict[str, list[Any]] = defaultdict(list)
        self._write_after = 0.0
        with _plain_dvc_errors():
            self._repo = Repo(_wait_for_lock=True)
        self._files: dict[str, Any] = {}

    def open(self, paths: Iterable[str]) -> None:
        with _plain_dvc_errors():
            self._files |= {path: self._read(path) for path in paths if path not in self._files}

    def _read(self, path: str) -> Any:
        file = ProjectFile(self._repo, str(Path(path).resolve()))
        try:
            file.lockfile_contents  # noqa: B018
        except DvcException:
            set_aside(Path(path).with_suffix(".lock"))
        file.stages  # noqa: B018
        return file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._dvc():
            self._write_lock_files()
        self._repo.close()

    @contextmanager
    def _dvc(self) -> Iterator[None]:
        """DVC's own lock is held only briefly, so that `dvc status` works during a run."""
        with self._turn, _plain_dvc_errors(), lock_repo(self._repo):
            yield

    def names_in(self, path: str) -> list[str]:
        return list(self._files[path].stages)

    def reproduce(self, target: str, execute: Callable[[str], None], force: bool = False) -> None:
        """Brings one stage up to date, given that those before it are.

        `execute` is given the stage's command if that has to run, and raises if it fails.
        """
        path, _, name = target.rpartition(":")
        path = path or ROOT.path
        with self._dvc():
            stage = self._files[path].stages[name]
            if stage.frozen or not (force or stage.changed()):
                return
            is_here = not force and _is_intact(stage)  # though DVC's cache has lost its copy
            if not is_here:
                stage.remove_outs()
                is_here = not force and self._restore(stage)
        if not is_here:
            with self._claimed(stage):
                execute(stage.cmd if isinstance(stage.cmd, str) else " && ".join(stage.cmd))
        with self._dvc():
            stage.save()
            stage.commit()
            self._unwritten[path].append(stage)
            if time.monotonic() > self._write_after:
                self._write_lock_files()

    def _restore(self, stage: Any) -> bool:
        try:
            self._repo.stage_cache.restore(stage)
        except RunCacheNotFoundError:
            return False
        return True

    @contextmanager
    def _claimed(self, stage: Any) -> Iterator[None]:
        """Keeps a `dvc repro` in another terminal off the stage's files."""
        read, write = ([item.fs_path for item in items] for items in (stage.deps, stage.outs))
        repo, claim = self._repo, ExitStack()
        with self._dvc():
            claim.enter_context(
                rwlock(repo.tmp_dir, repo.fs, " ".join(sys.argv), read, write, False)
            )
        try:
            yield
        finally:
            with self._dvc():
                claim.close()

    def _write_lock_files(self) -> None:
        started = time.monotonic()
        while self._unwritten:
            path, stages = self._unwritten.popitem()
            self._files[path].dump_stages(stages, update_pipeline=False)
        ended = time.monotonic()
        self._write_after = ended + _WORK_PER_LOCK_WRITE * (ended - started)


def _is_intact(stage: Any) -> bool:
    """Whether the stage's inputs and outputs in the workspace are those in its lock file."""
    if stage.changed_stage() or stage.changed_deps():
        return False
    return not any(output.workspace_status() for output in stage.outs)


@contextmanager
def _plain_dvc_errors() -> Iterator[None]:
    try:
        yield
    except DvcException as error:
        raise UserError(f"DVC: {error}") from None
