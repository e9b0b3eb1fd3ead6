"""`cnaqanet run`, once its parameters are settled."""

from collections.abc import Sequence
from typing import Any

from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import run_name
from pipeline.identity.run_config import RunConfig
from pipeline.orchestration import stage_runner
from pipeline.orchestration.cluster import train_on_cluster
from pipeline.orchestration.jobs import Job, train_here
from pipeline.records import Record, publish
from pipeline.tracking.sync import sync_records


def _train_outside_dvc(project: Project, models: Sequence[str], jobs: int, ray: Any) -> list[str]:
    """Leaves finished checkpoints, which the `train` stages then only turn into outputs.

    Unlike `dvc commit`, that cannot record a result under parameters or code edited meanwhile.
    """
    if not stage_runner.repro([project.target("configure", model) for model in models]):
        raise UserError("a stage before training failed; its message is above")
    paths = [project.layout.config(model) for model in models]
    every = [Job(path, RunConfig.load(path), seed) for path in paths for seed in project.seeds]
    by_target = {project.target("train", job.config.model, job.seed): job for job in every}
    waiting = [by_target[target] for target in stage_runner.untrained(list(by_target))]
    if not waiting:
        return []
    return train_on_cluster(ray, waiting, jobs) if ray else train_here(waiting, jobs)


def _reproduce(project: Project, models: Sequence[str], failed: Sequence[str]) -> list[str]:
    """One run after another, as far as the first failure. A record is published as its run ends."""
    pairs = [(m, seed) for m in models for seed in project.seeds if run_name(m, seed) not in failed]
    targets = [project.target("evaluate", *pair) for pair in pairs]
    done, current, layout = [], stage_runner.up_to_date(targets), project.layout
    for (model, seed), target in zip(pairs, targets, strict=True):
        if not current and not stage_runner.repro([target]):
            break
        run = run_name(model, seed)
        publish(layout.record(run, model in project.further.models), layout.published(run))
        done.append(run)
    return done


def run_models(project: Project, models: Sequence[str], jobs: int, ray: Any) -> None:
    """Without models, runs those of the root dvc.yaml, and leaves no stage of it out of date."""
    from pipeline.analysis.report import write_report

    chosen = list(dict.fromkeys(models or project.models))
    runs, layout = project.runs(chosen), project.layout
    failed = _train_outside_dvc(project, chosen, jobs, ray) if jobs > 1 or ray else []
    done = _reproduce(project, chosen, failed)
    if not models and done == runs and not stage_runner.repro([]):
        raise UserError("every model ran, but another stage failed; its message is above")
    if done:
        sync_records([Record.load(layout.published(run)) for run in done])
        print(write_report(project))
    if done != runs:
        raise UserError(f"not finished: {', '.join(run for run in runs if run not in done)}")
