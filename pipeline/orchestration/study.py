"""`cnaqanet run`, once its parameters are settled: the plan, the runs and the report."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pipeline.config.catalogue import FURTHER, ROOT, Run, StageFile
from pipeline.config.parameters import Parameters
from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import Layout
from pipeline.core.processes import threads_each
from pipeline.identity.today import Today
from pipeline.orchestration.cluster import Cluster
from pipeline.orchestration.curves import write_curves
from pipeline.orchestration.dvc_stages import DvcStages
from pipeline.orchestration.plan import Plan, Planner
from pipeline.orchestration.plan_text import plan_table
from pipeline.orchestration.reporting import import_libraries, update_report
from pipeline.orchestration.runner import Runner
from pipeline.orchestration.stage_files import StageFiles
from pipeline.orchestration.stopping import Stop, Stopped
from pipeline.orchestration.watching import update_watch_file
from pipeline.records.published import PublishedFolders


@dataclass(frozen=True)
class Request:
    """What a user asks of `run`. With neither models nor a study, it is what `dvc repro` runs."""

    models: Sequence[str] = ()
    study: str | None = None
    jobs: int | None = None
    missing: bool = False
    hours: float | None = None


def _probe_hardware(recipes: list[Parameters]) -> tuple[str, list[str], int]:
    """The device's name, the precisions that these runs will have on it, and the count of GPUs."""
    import torch

    from pipeline.training import hardware

    device = hardware.prepare_device()
    precisions = {
        hardware.pick_precision(each.training.precision, device, each.network) for each in recipes
    }
    name = hardware.describe(device, "")["hardware"]["device"]
    return name, sorted(precisions), torch.cuda.device_count()


class _Study:
    def __init__(self, project: Project, request: Request, cluster: Cluster | None) -> None:
        self.project, self.request, self.cluster = project, request, cluster
        self.runs = project.choose(request.models, request.study)
        self.stop, self.files = Stop(request.hours), StageFiles(project)
        # The file all of whose stages are to be up to date in the end, its report too.
        self.whole_file: StageFile | None = None
        if request.study:
            self.whole_file = StageFile.of_study(request.study)
        elif not request.models:
            self.whole_file = ROOT

    def plan(self, runs: Sequence[Run]) -> Plan:
        jobs = self.cluster.places if self.cluster else self.request.jobs
        return Planner(self.project).plan(runs, jobs, self.request.missing)

    def write_stage_files(self, plan: Plan) -> list[Run]:
        """Returns the runs that have stages now: all but those for which a record stands in."""
        runs = [planned.run for planned in plan.runs if planned.is_run]
        self.files.ask(runs, self.request.study if runs else None)
        self.files.write()
        return runs

    def announce_hardware(self, runner: Runner, plan: Plan) -> int:
        """Returns the number of GPUs here."""
        recipes = [planned.run.model.parameters for planned in plan.due]
        if self.cluster:
            print(f"Device: a Ray cluster, {self.cluster.places} runs at a time", flush=True)
            return 0
        device, precisions, gpus = runner.launcher.ask(_probe_hardware, recipes)
        threads = f"threads a run: {threads_each(plan.jobs)}"
        print(f"Device: {device} ({threads}). Precision: {' and '.join(precisions)}.", flush=True)
        return gpus

    def carry_out(self, runner: Runner, dvc: DvcStages, plan: Plan) -> None:
        dvc.open([ROOT.path])
        gpus = self.announce_hardware(runner, plan) if plan.due else 0
        runner.take_in_edits()
        if self.request.missing and plan.due and not plan.sizes:
            runner.reproduce("download")  # a record is current only if it is of this very data
            plan = self.plan(self.runs)
        runs = self.write_stage_files(plan)
        needed = {file for run in runs for file in (run.stage_file, run.model.stage_file)}
        dvc.open(
            file.path for file in self.files.files if file in {*needed, FURTHER, self.whole_file}
        )
        if ready := runner.prepare(runs):
            runner.train(self.plan(ready), gpus)
        if self.whole_file and len(runner.outcome.finished) == len(self.runs) > 0:
            for name in dvc.names_in(self.whole_file.path):
                if not name.startswith(("train@", "evaluate@")):
                    runner.reproduce(self.whole_file.target(name))

    def record_reports(self, dvc: DvcStages) -> None:
        """Tells DVC that the report is written, for each stage file whose records are all in it."""
        layout = self.project.layout
        for file in self.files.files:
            runs = self.files.runs_reported_by(file)
            write_curves(layout, file, runs)
            if runs and all(_is_published(layout, run) for run in runs):
                with suppress(UserError):  # a file that an edit has outdated
                    dvc.open([file.path])
                    dvc.reproduce(file.target(file.report), lambda command: None)


def _is_published(layout: Layout, run: Run) -> bool:
    made, copy = (folder(run.name) / "metrics.json" for folder in (layout.record, layout.published))
    return made.exists() and copy.exists() and made.read_bytes() == copy.read_bytes()


def write_stages(project: Project, request: Request) -> list[str]:
    """`run --stages-only`. Returns the stage files with which `dvc repro` runs the request."""
    study = _Study(project, request, None)
    runs = study.write_stage_files(study.plan(study.runs))
    update_watch_file(Today(project), project.catalogue)
    own = {run.stage_file for run in runs if request.models or not request.study}
    return [file.path for file in study.files.files if file in {*own, study.whole_file}]


def run_study(project: Project, request: Request, cluster: Cluster | None = None) -> None:
    PublishedFolders(project).rename()
    study = _Study(project, request, cluster)
    plan = study.plan(study.runs)
    print(plan_table(plan), flush=True)
    with DvcStages() as dvc:
        with study.stop as stop, suppress(Stopped):
            runner = Runner(project, dvc, stop, cluster)
            if plan.due or plan.steps:
                runner.launcher.warm_up()
                import_libraries()
            study.carry_out(runner, dvc, plan)
        failures, finished = runner.outcome.failures, set(runner.outcome.finished)
        if not stop.signalled or any(planned.run in finished for planned in plan.due):
            # As the file is now: a record whose parameters were edited meanwhile is marked stale.
            as_edited = Project.of(load_params(), project.profile)
            print(f"\n{update_report(as_edited, study.runs, request.study)}")
            study.record_reports(dvc)
    if stop.is_due():
        left = study.plan(
            [run for run in study.runs if run not in finished and run not in failures]
        )
        if left.due:
            reason = "Stopped" if stop.signalled else "The time is up"
            print(f"{reason}. The same command goes on with what is left:\n{plan_table(left)}")
    if failures:
        names = ", ".join(run.name for run in failures)
        causes = "".join(
            f"\n  {run.name}: {cause.removeprefix(f'{run.name}: ')}"
            for run, cause in failures.items()
        )
        raise UserError(f"not finished: {names}{causes}")
    if stop.signalled:
        raise KeyboardInterrupt
