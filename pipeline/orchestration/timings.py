"""This machine's earlier times, and estimates from them. They are kept out of git, in .state/."""

import math
import time
from pathlib import Path
from typing import TypeVar

import psutil
from pydantic import BaseModel

from pipeline.config.parameters import Parameters
from pipeline.core.layout import Layout, state
from pipeline.core.storage import digest, write_atomically
from pipeline.identity.run_config import RunConfig
from pipeline.orchestration import work
from pipeline.orchestration.steps import Step
from pipeline.orchestration.work import Sizes

_FOLDER = ("timings", "1")  # the format's version; a later one starts afresh
_SHORTEST_TELLING_SECONDS = 5
_START_SECONDS = 5  # the part of a stage's time that is taken not to grow with the data
_GAIN_OF_THREADS = 0.8  # twice the threads make a step 2 ** 0.8 times as fast


class TrainingTime(BaseModel):
    parameters: Parameters
    sizes: Sizes
    threads: int
    share_done: float  # of all of its steps
    seconds: float  # in the loop
    other_seconds: float  # to start and to save

    def distance(self, parameters: Parameters, sizes: Sizes, threads: int) -> float:
        """How far this run is from being a guide to another."""
        own = work.of_typical_question(self.parameters, self.sizes)
        alike = ("network.heads", "training.precision", "training.batch_size")
        unlike = sum(self.parameters.value(key) != parameters.value(key) for key in alike)
        scale = abs(math.log(work.of_typical_question(parameters, sizes) / own))
        return scale + abs(math.log(threads / self.threads)) + unlike / 4

    def seconds_for(self, amount: float, threads: int) -> float:
        pace = self.seconds / (self.share_done * work.of_training(self.parameters, self.sizes))
        return amount * pace * (self.threads / threads) ** _GAIN_OF_THREADS


class StepTime(BaseModel):
    kind: str
    characters: int
    seconds: float


Noted = TypeVar("Noted", bound=BaseModel)


def _write(group: str, key: object, value: BaseModel) -> None:
    write_atomically(state(*_FOLDER, group, f"{digest(key)[:16]}.json"), value.model_dump_json())


def _read(group: str, schema: type[Noted]) -> list[Noted]:
    """The newest first."""
    paths = sorted(state(*_FOLDER, group).glob("[!.]*.json"), key=lambda p: -p.stat().st_mtime)
    return [schema.model_validate_json(path.read_bytes()) for path in paths]


def _kind(step: Step) -> str:
    """The same for two steps that take the same time on the same data."""
    return f"{step.stage} {step.settings.get('checkpoint')} {step.settings.get('vectors')}"


def _age_of_process() -> float:
    return max(time.time() - psutil.Process().create_time(), 0)


def sizes_here(layout: Layout) -> Sizes:
    return Sizes.model_validate_json(layout.corpus_summary.read_bytes())


def measured_sizes_file(download: Step) -> Path:
    """Where `plan --measure` leaves the sizes of data that no stage has read yet."""
    return state(*_FOLDER, "sizes", f"{digest(download.settings)[:16]}.json")


def note_training_time(timing: TrainingTime, run_id: str = "") -> None:
    _write("training", run_id or timing.parameters.deciding(), timing)


def note_training(
    config: RunConfig, seed: int, threads: int, share_done: float, seconds: float
) -> None:
    """To be called by the process that trained, as it ends."""
    if share_done == 1 or (share_done > 0 and seconds >= _SHORTEST_TELLING_SECONDS):
        timing = TrainingTime(
            parameters=config.parameters,
            sizes=sizes_here(Layout(config.profile)),
            threads=threads,
            share_done=share_done,
            seconds=seconds,
            other_seconds=max(_age_of_process() - seconds, 0),
        )
        note_training_time(timing, config.run_id(seed))


def note_step_time(step: Step, characters: int, seconds: float) -> None:
    timing = StepTime(kind=_kind(step), characters=characters, seconds=seconds)
    _write("steps", [timing.kind, characters], timing)


def note_step(step: Step, layout: Layout) -> None:
    """To be called by the step's own process, as it ends."""
    note_step_time(step, sizes_here(layout).characters, _age_of_process())


class Estimates:
    """Seconds, or None where this machine has done nothing of the kind."""

    def __init__(self, sizes: Sizes | None, threads: int) -> None:
        self.sizes, self._threads = sizes, threads
        self._steps = _read("steps", StepTime)
        newest: dict[str, TrainingTime] = {}
        for timing in _read("training", TrainingTime):
            key = [speed_key(timing.parameters), timing.sizes.characters, timing.threads]
            newest.setdefault(digest(key), timing)
        self._trainings = list(newest.values())
        self._guides: dict[str, TrainingTime | None] = {}

    def guide(self, parameters: Parameters) -> TrainingTime | None:
        """The earlier run that is most like this one."""
        key, sizes = speed_key(parameters), self.sizes
        if sizes and key not in self._guides:
            family = ("network.body", "network.pretrained")
            related = [
                timing
                for timing in self._trainings
                if all(timing.parameters.value(name) == parameters.value(name) for name in family)
            ]
            self._guides[key] = min(
                related, key=lambda t: t.distance(parameters, sizes, self._threads), default=None
            )
        return self._guides.get(key)

    def run(self, parameters: Parameters, share_left: float) -> float | None:
        """To train the rest of a run, and then score it."""
        guide = self.guide(parameters)
        if not (guide and self.sizes):
            return None
        amount = work.of_finishing(parameters, self.sizes, share_left)
        scorings = [step.seconds for step in self._steps if step.kind.startswith("evaluate")]
        around = guide.other_seconds + min([_START_SECONDS, *scorings])
        return guide.seconds_for(amount, self._threads) + around

    def step(self, step: Step) -> float | None:
        earlier = [timing for timing in self._steps if timing.kind == _kind(step)]
        if not (earlier and self.sizes):
            return None
        characters = self.sizes.characters
        guide = min(earlier, key=lambda timing: abs(timing.characters - characters))
        growing = max(guide.seconds - _START_SECONDS, 0) if step.stage != "vectors" else 0
        return guide.seconds + growing * (characters / guide.characters - 1)


def speed_key(parameters: Parameters) -> str:
    """The same for two runs whose steps take the same time."""
    network = parameters.network.model_dump(exclude={"dropout", "character_min_count"})
    training = parameters.training.model_dump(include={"batch_size", "precision"})
    return digest([network, training, parameters.limits.model_dump(), parameters.encoder])
