"""What a user sees of a run while it trains, and how they stop it. None of it changes a weight."""

import math
import signal
import time
from contextlib import ExitStack
from types import FrameType

from rich.console import Console
from rich.progress import Progress

from pipeline.core.layout import POSITION, PROGRESS, run_name
from pipeline.core.storage import write_json
from pipeline.identity.run_config import RunConfig
from pipeline.paper.logs import LOGS
from pipeline.training.loop import Epoch, State

_SECONDS_BETWEEN_POSITIONS = 2


class Watcher(ExitStack):
    """An observer for `Loop.run`, to be used in a `with` block.

    It prints each epoch, keeps files from which other processes follow the run, and turns SIGINT
    and SIGTERM into a stop at a checkpoint.
    """

    def __init__(self, config: RunConfig, seed: int) -> None:
        super().__init__()
        self._name, self._folder = run_name(config.model, seed), config.checkpoints(seed)
        self._settings = config.parameters.training
        self._practice = config.parameters.practice_an_epoch
        # Only there does an epoch cover the authors' questions, and end in a score on theirs.
        is_theirs = config.profile == "paper" and config.parameters.data == {"split": "official"}
        self._authors = LOGS.get(config.model) if is_theirs else None
        self._about = {
            "profile": config.profile,
            "model": config.model,
            "seed": seed,
            "run_id": config.run_id(seed),
            "parameters": config.parameters.model_dump(),
        }
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        hidden = not self._console.is_terminal
        self._bar = Progress(
            console=self._console, transient=True, refresh_per_second=2, disable=hidden
        )
        self._task = self._bar.add_task(self._name, total=1)
        self._stop = False
        self._epochs_shown, self._position_written = -1, -math.inf
        self._first: tuple[float, float] | None = None  # the time and the position at the start
        # How long the loop has been watched, and the share of all steps that it made meanwhile.
        self.seconds, self.share_done = 0.0, 0.0

    def __call__(self, state: State) -> bool:
        questions = state.about["training_questions"] + self._practice
        steps = math.ceil(questions / self._settings.batch_size)
        now, position = time.monotonic(), state.step / (steps * self._settings.epochs)
        if self._first is None:
            self._first = now, position
            self._begin(state)
        elif len(state.history) > self._epochs_shown:
            self._print_epoch(state.history[-1])
        self.seconds, self.share_done = now - self._first[0], position - self._first[1]
        if len(state.history) > self._epochs_shown:
            self._epochs_shown = len(state.history)
            write_json(self._folder / PROGRESS, self._about | {"history": state.history})
        if self._stop or now - self._position_written > _SECONDS_BETWEEN_POSITIONS:
            self._position_written = now
            write_json(self._folder / POSITION, position)
        title = f"{self._name}: epoch {len(state.history) + 1}/{self._settings.epochs}"
        self._bar.update(self._task, completed=position, description=title)
        return self._stop

    def _begin(self, state: State) -> None:
        if self._authors:
            self._console.print(
                f"{self._name}: {state.about['training_questions']:,} training questions "
                f"(the authors had {self._authors.questions:,})"
            )
        if state.resumed_from_steps:
            self._console.print(f"{self._name}: resumed from step {state.step}")
        self.enter_context(self._bar)
        for number in (signal.SIGINT, signal.SIGTERM):
            self.callback(signal.signal, number, signal.signal(number, self._ask_to_stop))

    def _ask_to_stop(self, number: int, frame: FrameType | None) -> None:
        self._stop = True
        if number == signal.SIGINT:  # a second Ctrl-C does not wait for the checkpoint
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _authors_f1(self, epoch: int) -> str:
        if not self._authors:
            return ""
        if epoch > len(self._authors.f1):
            return " (the authors' log has ended)"
        dip = ", low after a restart" * self._authors.is_dip(epoch)
        return f" (the authors had {self._authors.f1[epoch - 1]:.2f}{dip})"

    def _print_epoch(self, row: Epoch) -> None:
        self._console.print(
            f"{self._name}: epoch {row['epoch']}, loss {row['loss']:.3f}, EM {row['em']:.2f}, "
            f"F1 {row['f1']:.2f}{self._authors_f1(row['epoch'])}, {row['seconds']} s"
        )
