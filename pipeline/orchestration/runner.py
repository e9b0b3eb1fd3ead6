"""Carries out a study's runs: the data stages first, then each run as far as its record."""

import json
import os
import queue
import threading
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from pipeline.config.catalogue import Model, Run
from pipeline.config.project import Project
from pipeline.core.errors import UserError, describe
from pipeline.core.layout import CODE_DIGESTS, PROFILE_VARIABLE, state
from pipeline.core.processes import cores, threads_each
from pipeline.identity.commit import Commit
from pipeline.identity.longer_runs import reuse_earlier_work
from pipeline.identity.model_store import store_model
from pipeline.identity.resolved_files import resolved_files
from pipeline.identity.run_config import RunConfig
from pipeline.identity.steps import Steps
from pipeline.identity.today import Today
from pipeline.orchestration.cluster import Cluster, Job
from pipeline.orchestration.dvc_stages import DvcStages
from pipeline.orchestration.earlier_runs import source_folder
from pipeline.orchestration.jobs import threads_of_runs
from pipeline.orchestration.launcher import Launcher
from pipeline.orchestration.pace import sizes_here
from pipeline.orchestration.plan import Plan, starting_order
from pipeline.orchestration.stopping import Stop, Stopped
from pipeline.orchestration.study_progress import StudyProgress, plain_console
from pipeline.orchestration.watching import WATCH_FILE, take_hashes, update_watch_file
from pipeline.records.files import publish


@dataclass
class Outcome:
    finished: list[Run] = field(default_factory=list)
    failures: dict[Run, str] = field(default_factory=dict)  # each with its cause and log


class Runner:
    def __init__(
        self, project: Project, dvc: DvcStages, stop: Stop, cluster: Cluster | None
    ) -> None:
        self._project, self._dvc, self._stop, self._cluster = project, dvc, stop, cluster
        self._today = Today(project)
        self._console = plain_console()
        self.launcher = Launcher(lambda text: self._console.print(text, end="") if text else None)
        self.outcome = Outcome()
        self._results: dict[str, UserError | None] = {}  # of the stages that are shared
        self._local_places = threading.Semaphore(cores())

    def _log(self, target: str) -> Path:
        name = target.rpartition(":")[2]
        return state("logs", self._project.profile, f"{name}.log").relative_to(Path.cwd())

    def _execute(
        self, target: str, command: str, variables: dict[str, str], doing: str = "Running"
    ) -> None:
        stage = target.rpartition(":")[2].partition("@")[0]
        must_stop = self._stop.is_due if stage == "train" else self._stop.is_signalled
        if must_stop():
            raise Stopped
        self._console.print(f"{doing} stage '{target}'")
        environment = {
            "DVC_STAGE": target,
            PROFILE_VARIABLE: self._project.profile,
            "OMP_NUM_THREADS": str(threads_each(1)),
        }
        self.launcher.run(command, environment | variables, self._log(target), must_stop)

    def reproduce(self, target: str, force: bool = False) -> None:
        """For a stage that several runs may need: it is tried once, and fails for each of them."""
        if target not in self._results:
            if self._stop.is_due():
                raise Stopped
            self._results[target] = None
            try:
                self._dvc.reproduce(target, lambda cmd: self._execute(target, cmd, {}), force)
            except (UserError, OSError) as error:
                self._results[target] = UserError(f"{target} failed: {describe(error)}")
        if failure := self._results[target]:
            raise failure

    def take_in_edits(self) -> None:
        """Runs the stages that all others follow, whenever their outputs are out of date."""
        today, catalogue = self._today, self._project.catalogue
        if update_watch_file(today, catalogue):
            self._dvc.open([WATCH_FILE.as_posix()])
            watch = f"{WATCH_FILE.as_posix()}:watch"
            self._dvc.reproduce(watch, lambda command: take_hashes(today, catalogue))
        digests = {path.name: json.loads(path.read_bytes()) for path in CODE_DIGESTS.glob("*.json")}
        self.reproduce("code", force=digests != today.code.digest_files())
        resolved = resolved_files(today, catalogue).items()
        is_current = all(
            path.exists() and path.read_text("utf-8") == text for path, text in resolved
        )
        self.reproduce("resolve", force=not is_current)

    def _configure(self, model: Model) -> None:
        for step in Steps(self._today).before_training(model):
            self.reproduce(step.target)
        self.reproduce(model.stage_file.target(f"configure@{model.name}"))

    @contextmanager
    def _record_failure(self, run: Run) -> Iterator[None]:
        """One run's failure of any kind, or its stop, leaves the others to go on."""
        try:
            yield
        except Stopped:
            pass
        except (UserError, OSError) as error:
            self.outcome.failures[run] = describe(error)
        except Exception as error:
            traceback.print_exc()
            self.outcome.failures[run] = f"{type(error).__name__}: {error}"

    def prepare(self, runs: Sequence[Run]) -> list[Run]:
        """Runs all that comes before training, and returns the runs for which that went well."""
        ready = []
        for run in runs:
            with self._record_failure(run):
                self._configure(run.model)
                ready.append(run)
        return ready

    def _config(self, run: Run) -> RunConfig:
        return RunConfig.load(self._project.layout.config(run.model.name), run.model.parameters)

    def _train_and_score(self, run: Run, variables: dict[str, str], commit: Commit) -> None:
        config, layout = self._config(run), self._project.layout

        def execute_here(stage: str, command: str, doing: str = "Running") -> None:
            # A cluster's runs may far outnumber this machine's cores.
            with self._local_places if self._cluster else nullcontext():
                self._execute(run.target(stage), command, variables, doing)

        def train(command: str) -> None:
            if reuse_earlier_work(self._today, config, run.seed):
                return execute_here("train", command, "Restoring")
            commit.note(config.checkpoints(run.seed))
            if self._cluster:  # it leaves a finished checkpoint, for the stage to save
                job = Job(config, run.seed, source_folder(self._today, config, run.seed, _missing))
                self._cluster.train(job, self._log(f"ray@{run.name}"), self._stop.is_due)
            return execute_here("train", command)

        store_model(layout.model(run.name))  # before DVC deletes it
        self._dvc.reproduce(run.target("train"), train)
        self._dvc.reproduce(run.target("evaluate"), lambda cmd: execute_here("evaluate", cmd))
        publish(layout.record(run.name), layout.published(run.name))

    def train(self, plan: Plan, gpus: int) -> None:
        """Goes through the plan's runs in order, as many at a time as it has jobs. A run waits
        for those that it builds on."""
        places = self._cluster.places if self._cluster else plan.jobs
        free: queue.SimpleQueue[dict[str, str]] = queue.SimpleQueue()
        for variables in _places(places, gpus):
            free.put(variables)
        sizes = plan.sizes or sizes_here(self._project.layout)
        in_order = starting_order(plan.runs, sizes) if places > 1 else plan.runs
        due = [planned.run for planned in in_order if planned.due]
        threads = dict(zip(due, threads_of_runs(len(due), places), strict=True))
        code = self._today.code
        recipes = (planned.run.model.parameters for planned in plan.due)
        commit = Commit.now({path for recipe in recipes for path in code.of_training(recipe)})
        progress = StudyProgress(plan, sizes, self._console)

        def carry_out(run: Run, is_due: bool) -> None:
            if self._stop.signalled or (is_due and self._stop.is_due()):
                return
            variables = free.get()
            with self._record_failure(run):
                source = self._project.catalogue.source_of(run)
                if source and source in self.outcome.failures:
                    raise UserError(f"it starts from {source.name}, which failed")
                progress.begin(run.name, self._config(run).checkpoints(run.seed))
                own_threads = {"OMP_NUM_THREADS": str(threads.get(run, 1))}
                self._train_and_score(run, variables | own_threads, commit)
                self.outcome.finished.append(run)
            free.put(variables)
            progress.end(run.name, finished=run in self.outcome.finished)

        with progress, ThreadPoolExecutor(places) as pool:
            waiting = {planned.run: planned for planned in in_order}
            running: dict[Future[None], Run] = {}
            while waiting or running:
                unfinished = {*waiting, *running.values()}
                ready = [p for p in waiting.values() if unfinished.isdisjoint(p.after)]
                for planned in ready[: places - len(running)]:
                    del waiting[planned.run]
                    running[pool.submit(carry_out, planned.run, planned.due)] = planned.run
                for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                    del running[future]
                    future.result()
                progress.show()


def _missing(source: RunConfig) -> NoReturn:
    raise UserError(f"it starts from {source.model}, which is not trained")


def _places(count: int, gpus: int) -> list[dict[str, str]]:
    """The environment of each of the runs that go side by side, which gives it its own GPU."""
    if gpus <= 1:
        return [{} for _ in range(count)]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    devices = visible.split(",") if visible else list(map(str, range(gpus)))
    return [{"CUDA_VISIBLE_DEVICES": devices[index % gpus]} for index in range(count)]
