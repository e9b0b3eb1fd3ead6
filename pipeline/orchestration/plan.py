"""What `run` would do, why, and how long it would take here. It loads neither torch nor DVC."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from pipeline.config.catalogue import Model, Run
from pipeline.config.parameters import describe_change
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import POSITION
from pipeline.core.processes import threads_each
from pipeline.identity.code import Code
from pipeline.identity.kept import kept_folder, stored_run_id, trained_provenance
from pipeline.identity.provenance import DataHashes, Divergence, Provenance
from pipeline.identity.run_config import RunConfig
from pipeline.orchestration.jobs import jobs_that_fit
from pipeline.orchestration.steps import Step, Steps
from pipeline.orchestration.timings import Estimates, measured_sizes_file, sizes_here
from pipeline.orchestration.work import Sizes, of_training
from pipeline.records.summary import Summary

State = Literal["new", "partial", "stale", "published", "done"]


class PlannedRun(NamedTuple):
    run: Run
    state: State
    why: str
    share_left: float = 1.0  # of its training
    due: bool = True
    seconds: float | None = None


class PlannedStep(NamedTuple):
    step: Step
    why: str
    seconds: float | None


@dataclass(frozen=True)
class Plan:
    steps: list[PlannedStep]  # the data stages that are due
    runs: list[PlannedRun]
    jobs: int

    @property
    def due(self) -> list[PlannedRun]:
        return [planned for planned in self.runs if planned.due]

    @property
    def known_seconds(self) -> float:
        """The time of all that has an estimate."""
        runs = [planned.seconds or 0 for planned in self.due]
        side_by_side = max([sum(runs) / self.jobs, *runs])
        return sum(planned.seconds or 0 for planned in self.steps) + side_by_side

    @property
    def seconds(self) -> float | None:
        """None unless every run that is due has an estimate."""
        return None if any(run.seconds is None for run in self.due) else self.known_seconds


def starting_order(runs: Sequence[PlannedRun], sizes: Sizes) -> list[PlannedRun]:
    """For runs that go side by side. Each seed's first run stays first, and its others follow
    from the longest down, so that no long run is left to go on alone at the end."""

    def length(planned: PlannedRun) -> float:
        return planned.share_left * of_training(planned.run.model.parameters, sizes)

    ordered = []
    for _, (first, *others) in groupby(runs, key=lambda planned: planned.run.seed):
        ordered += [first, *sorted(others, key=length, reverse=True)]
    return ordered


def position_in(checkpoints: Path) -> float:
    """The share of a run's steps that are done."""
    try:
        return json.loads((checkpoints / POSITION).read_bytes())
    except FileNotFoundError:
        return 0.0


def _causes(divergence: Divergence) -> list[str]:
    causes = [f"{key} {describe_change(*pair)}" for key, pair in divergence.parameters.items()]
    causes += [f"other {name}" for name in (*divergence.training_data, *divergence.scored_data)]
    if divergence.code:
        causes.append(f"code: {', '.join(divergence.code)}")
    return causes


class Planner:
    """Sets the workspace's files against today's parameters and code."""

    def __init__(self, project: Project) -> None:
        self._layout, self._steps, self._code = project.layout, Steps(project), Code()
        self._preparation_code = self._code.of_preparation()
        # Models share their data stages, and a model's seeds share its configuration.
        self._why_due = cache(self._why_step_is_due)
        self._due_data = cache(self._due_data_of)
        self._config = cache(self._config_of)

    def _why_step_is_due(self, step: Step) -> str | None:
        waits_for = (f"after {before.name}" for before in step.after if self._why_due(before))
        return step.why_due(self._code) or next(waits_for, None)

    def _due_data_of(self, model: Model) -> list[Step]:
        return [step for step in self._steps.before_training(model) if self._why_due(step)]

    def _config_of(self, model: Model) -> RunConfig | None:
        """None until its data stages have run."""
        if self._due_data(model):
            return None
        return RunConfig.make(self._layout, model.name, model.resolved, self._code)

    def _today(self, run: Run) -> Provenance:
        hashes = DataHashes()
        if not self._why_due(self._steps.download()):
            hashes = DataHashes.model_validate_json(self._layout.corpus_summary.read_bytes())
        return Provenance(
            parameters=run.model.parameters,
            seed=run.seed,
            code=self._code.of_training(run.model.parameters),
            preparation_code=self._preparation_code,
            **hashes.model_dump(),
        )

    def _why_retrain(self, run: Run, trained: Provenance, today: Provenance) -> list[str]:
        if trained.code is None:
            return ["its model is of an earlier release"]
        if causes := _causes(trained.against(today)):
            return causes
        if config := self._config(run.model):
            inputs = config.provenance(run.seed).inputs or {}
            changed = [name for name in inputs if inputs[name] != (trained.inputs or {}).get(name)]
            return [f"data: {', '.join(changed)}"] if changed else []
        first = self._due_data(run.model)[0]
        return [f"if {first.name} changes its data ({self._why_due(first)})"]

    def _model_folder(self, run: Run) -> Path:
        """A model that `upgrade` has kept stands in for one of the first release."""
        own, kept = self._layout.model(run.name), kept_folder(self._layout.profile, run.name)
        if not kept.exists():
            return own
        trained = trained_provenance(own)
        return own if trained and trained.code else kept

    def _judge(self, run: Run) -> PlannedRun:
        folder = self._model_folder(run)
        today, trained = self._today(run), trained_provenance(folder)
        retrain = self._why_retrain(run, trained, today) if trained else []
        if trained and not retrain:
            if why := self._steps.evaluate(run.name, run.record).why_due(self._code):
                return PlannedRun(run, "partial", f"trained; to be scored ({why})", share_left=0)
            return PlannedRun(run, "done", "", share_left=0, due=False)
        config = self._config(run.model)
        if config and any(config.checkpoints(run.seed).glob("[0-9]*.safetensors")):
            position = position_in(config.checkpoints(run.seed))
            return PlannedRun(run, "partial", f"{position:.0%} trained", 1 - position)
        try:
            record = Summary.find(self._layout.published(run.name))
        except UserError as error:
            return PlannedRun(run, "stale", str(error))
        if record is None:
            return PlannedRun(run, "stale" if trained else "new", "; ".join(retrain) or "never run")
        outdated = _causes(record.against(today).beyond_rounding())
        if trained and trained.code and (outdated or stored_run_id(folder) == record.run_id):
            return PlannedRun(run, "stale", "; ".join(retrain))
        if outdated:
            return PlannedRun(run, "stale", "; ".join(outdated))
        return PlannedRun(run, "published", "a current record, and no model of it here")

    def sizes(self) -> Sizes | None:
        download = self._steps.download()
        measured = measured_sizes_file(download)
        if self._why_due(download) and measured.exists():
            return Sizes.model_validate_json(measured.read_bytes())
        return sizes_here(self._layout) if self._layout.corpus_summary.exists() else None

    def plan(self, runs: Sequence[Run], jobs: int | None = None, missing: bool = False) -> Plan:
        """With `missing`, a published run is not due. Without `jobs`, as many go as fit."""
        judged = [self._judge(run) for run in runs]
        if missing:
            judged = [p._replace(due=False) if p.state == "published" else p for p in judged]
        due = [planned for planned in judged if planned.due]
        jobs = jobs or jobs_that_fit([planned.run.model.parameters for planned in due])
        jobs = max(min(jobs, len(due)), 1)
        estimates = Estimates(self.sizes(), threads_each(jobs))
        steps = dict.fromkeys(step for p in due for step in self._due_data(p.run.model))
        return Plan(
            [PlannedStep(step, self._why_due(step) or "", estimates.step(step)) for step in steps],
            [
                p._replace(
                    seconds=estimates.run(p.run.model.parameters, p.share_left) if p.due else 0
                )
                for p in judged
            ],
            jobs,
        )
