"""What `run` would do, why, and how long it would take here. It loads neither torch nor DVC."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from pipeline.config.catalogue import Model, Run
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import CHECKPOINTS, POSITION
from pipeline.core.processes import threads_each
from pipeline.identity.longer_runs import next_shorter, shorter_model
from pipeline.identity.model_store import TrainedModel, stored_models, with_parameters
from pipeline.identity.provenance import CODE_UNKNOWN
from pipeline.identity.resolved_files import resolve_model
from pipeline.identity.run_config import RunConfig
from pipeline.identity.steps import Step, Steps, scoring_step
from pipeline.identity.today import Today
from pipeline.orchestration import pace
from pipeline.orchestration.jobs import jobs_that_fit
from pipeline.records.published import PublishedFolders
from pipeline.records.summary import Summary

State = Literal["new", "partial", "stale", "published", "done"]


class PlannedRun(NamedTuple):
    run: Run
    state: State
    why: str
    share_left: float = 1.0  # of its training
    due: bool = True
    seconds: float | None = None
    after: tuple[Run, ...] = ()  # the runs that it builds on, and so waits for

    @property
    def is_run(self) -> bool:
        """Whether `run` goes through its stages, as it does unless a record stands in for them."""
        return self.due or self.state == "done"


class PlannedStep(NamedTuple):
    step: Step
    why: str
    seconds: float | None


@dataclass(frozen=True)
class Plan:
    steps: list[PlannedStep]  # the data stages that are due
    runs: list[PlannedRun]
    jobs: int
    sizes: pace.Sizes | None = None  # of the data, if that is at hand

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


def starting_order(runs: Sequence[PlannedRun], sizes: pace.Sizes) -> list[PlannedRun]:
    """For runs that go side by side. Each seed's first run stays first, and its others follow
    from the longest down, so that no long run is left to go on alone at the end."""

    def length(planned: PlannedRun) -> float:
        parameters = planned.run.model.parameters
        depth = 10 if parameters.network.pretrained else parameters.network.modelling_blocks
        return depth * pace.questions_left(parameters, sizes, planned.share_left)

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


class Planner:
    """Gives each run its state, which is the first of these that holds:

    done       its model is current, and has been scored
    partial    a current model exists, perhaps under another name, or a checkpoint of one does,
               or a shorter run that it can go on from
    stale      its model or its record was made by something that has changed since
    published  it has a current record, and no model of that record is here
    new        nothing of it exists
    """

    def __init__(self, project: Project) -> None:
        self._layout, self._today = project.layout, Today(project)
        self._catalogue = project.catalogue
        self._steps, self._published = Steps(self._today), PublishedFolders(project)
        # Models share their data stages, and a model's seeds share its configuration.
        self._why_due = cache(self._why_step_is_due)
        self._due_data = cache(self._due_data_of)
        self._config = cache(self._config_of)
        self._stored = cache(stored_models)

    def _why_step_is_due(self, step: Step) -> str | None:
        waits_for = (f"after {before.name}" for before in step.after if self._why_due(before))
        return step.why_due(self._today.code) or next(waits_for, None)

    def _due_data_of(self, model: Model) -> list[Step]:
        return [step for step in self._steps.before_training(model) if self._why_due(step)]

    def _config_of(self, model: Model) -> RunConfig | None:
        """None until its data stages have run."""
        if self._due_data(model):
            return None
        return RunConfig.make(self._layout, model.name, resolve_model(self._today, model))

    def _why_retrain(self, model: Model, trained: TrainedModel) -> list[str]:
        config, made = self._config(model), trained.provenance
        inputs = config.fingerprints if config else None
        causes = self._today.why_retrain(made, model.parameters, inputs)
        if causes or config or not self._today.changes_since(made, model.parameters).code:
            return causes
        return [f"if {self._first_due(model)}"]  # the code that prepares its data was edited

    def _first_due(self, model: Model) -> str:
        first = self._due_data(model)[0]
        return f"{first.name} changes its data ({self._why_due(first)})"

    def _of_trained(self, run: Run, trained: TrainedModel) -> PlannedRun:
        """A run for which this model is current."""
        model, made = run.model, trained.provenance
        if self._due_data(model) and not (
            self._today.data_summary and self._today.prepares_alike(made)
        ):
            return PlannedRun(run, "partial", f"trained, unless {self._first_due(model)}", 0)
        if trained.folder != self._layout.model(run.name):
            return PlannedRun(run, "partial", f"trained as {trained.name}; to be scored", 0)
        settings = self._steps.scoring_settings(model.parameters)
        scoring = scoring_step(self._layout, run.name, run.stage_file.group, settings)
        if why := scoring.why_due(self._today.code):
            return PlannedRun(run, "partial", f"trained; to be scored ({why})", 0)
        return PlannedRun(run, "done", "", 0, due=False)

    def _of_untrained(self, run: Run, outdated: TrainedModel | None) -> PlannedRun:
        """A run with no current model and no checkpoint."""
        why_retrain = "; ".join(self._why_retrain(run.model, outdated)) if outdated else ""
        try:
            record = Summary.find(self._published.of(run.name))
        except UserError as error:
            return PlannedRun(run, "stale", str(error))
        if record is None:
            return PlannedRun(run, "stale" if outdated else "new", why_retrain or "never run")
        causes = self._today.changes_since(record, run.model.parameters).causes()
        is_of_the_outdated_model = outdated and outdated.run_id == record.run_id and record.code
        if causes or is_of_the_outdated_model:
            return PlannedRun(run, "stale", why_retrain or "; ".join(causes))
        kind = "a current record" if record.code else f"a record ({CODE_UNKNOWN})"
        return PlannedRun(run, "published", f"{kind}, and no model of it here")

    def _judge(self, run: Run) -> PlannedRun:
        here = TrainedModel.find(self._layout.model(run.name))
        if here and not self._why_retrain(run.model, here):
            return self._of_trained(run, here)
        for stored in with_parameters(self._today, self._stored(run.seed), run.model.parameters):
            if not self._why_retrain(run.model, stored):
                return self._of_trained(run, stored)
        config = self._config(run.model)
        if config and any(config.checkpoints(run.seed).glob(CHECKPOINTS)):
            position = position_in(config.checkpoints(run.seed))
            return PlannedRun(run, "partial", f"{position:.0%} trained", 1 - position)
        untrained, inputs = self._of_untrained(run, here), config.fingerprints if config else None
        shorter = shorter_model(self._today, self._stored(run.seed), run.model.parameters, inputs)
        if not shorter:
            return untrained
        start = f"epoch {shorter.epochs} of {shorter.model.name}"
        if shorter.obstacle:
            why = f"{untrained.why}; it cannot go on from {start}, as {shorter.obstacle}"
            return untrained._replace(why=why)
        if shorter.ends_alike:
            return PlannedRun(run, "partial", f"it would end at {start} too; to be scored", 0)
        share_left = 1 - shorter.epochs / run.model.parameters.training.epochs
        return PlannedRun(run, "partial", f"goes on from {start}", share_left)

    def _in_turn(self, judged: list[PlannedRun]) -> list[PlannedRun]:
        """Has each run wait for its source, which is then needed even if it has a record, and
        for a shorter run of itself, whose epochs it then need not train."""
        by_run = {planned.run: planned for planned in judged}
        for run in reversed(by_run):  # a source comes before the runs that start from it
            if (source := self._catalogue.source_of(run)) and source in by_run:
                by_run[run] = by_run[run]._replace(after=(source,))
                if by_run[run].is_run and not by_run[source].is_run:
                    by_run[source] = by_run[source]._replace(due=True)
        training = [run for run, planned in by_run.items() if planned.due and planned.share_left]
        for run, shorter in next_shorter(training).items():
            planned = by_run[run]._replace(after=(*by_run[run].after, shorter))
            epochs, whole = (own.model.parameters.training.epochs for own in (shorter, run))
            if (left := 1 - epochs / whole) < planned.share_left and left:
                planned = planned._replace(why=f"goes on from {shorter.name}", share_left=left)
            by_run[run] = planned
        return list(by_run.values())

    def plan(self, runs: Sequence[Run], jobs: int | None = None, missing: bool = False) -> Plan:
        """With `missing`, a published run is not due. Without `jobs`, as many go as fit."""
        judged = [self._judge(run) for run in runs]
        if missing:
            judged = [p._replace(due=False) if p.state == "published" else p for p in judged]
        judged = self._in_turn(judged)
        due = [planned for planned in judged if planned.due]
        waited_for = {run for planned in due for run in planned.after}
        jobs = jobs or jobs_that_fit([planned.run.model.parameters for planned in due])
        jobs = max(min(jobs, sum(planned.run not in waited_for for planned in due)), 1)
        sizes = pace.sizes_today(self._today) if due else None

        def seconds(planned: PlannedRun) -> float | None:
            parameters, left = planned.run.model.parameters, planned.share_left
            return pace.seconds_of_run(parameters, sizes, left, threads_each(jobs))

        steps = dict.fromkeys(s for p in judged if p.is_run for s in self._due_data(p.run.model))
        return Plan(
            [PlannedStep(s, self._why_due(s) or "", pace.seconds_of_step(s, sizes)) for s in steps],
            [
                planned._replace(seconds=seconds(planned) if planned.due else 0)
                for planned in judged
            ],
            jobs,
            sizes,
        )
