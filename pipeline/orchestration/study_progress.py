"""Shows how far a whole study has come: as a bar in a terminal, and as lines in a log."""

import threading
import time
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from pipeline.orchestration.answer_count import AnswerCount
from pipeline.orchestration.pace import Sizes, questions_left
from pipeline.orchestration.plan import Plan, position_in
from pipeline.orchestration.plan_text import duration

_SECONDS_BETWEEN_LINES = 30
_TELLING_SHARE = 0.05  # of the study; from there on its own pace is a better guide than the plan


def plain_console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class StudyProgress(Progress):
    """Use it in a `with` block, and call `show` now and then."""

    def __init__(self, plan: Plan, sizes: Sizes, console: Console) -> None:
        columns = BarColumn(), TextColumn("{task.description}", markup=False)
        super().__init__(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._planned_seconds = plan.seconds
        self._due = {planned.run.name: planned for planned in plan.due}
        self._sizes = sizes
        self._weights = {
            name: (planned.seconds or 0) if plan.seconds else self._work(name, planned.share_left)
            for name, planned in self._due.items()
        }
        self._turn = threading.Lock()
        self._running: dict[str, Path] = {}  # their checkpoints
        self._positions: dict[str, float] = {}
        self._finished: set[str] = set()
        self._began = self._last_line = time.monotonic()
        self._task = self.add_task("", total=1)

    def begin(self, run: str, checkpoints: Path) -> None:
        with self._turn:
            if run in self._due:
                self._running[run] = checkpoints
                AnswerCount(run).clear()  # an interrupted scoring starts again

    def end(self, run: str, finished: bool) -> None:
        with self._turn:
            if self._running.pop(run, None) is None:
                return
            if finished:
                self._finished.add(run)
            else:
                self._weights[run] = 0
        self.show(now=finished)

    def _work(self, run: str, share_left: float, answered: int = 0) -> float:
        parameters = self._due[run].run.model.parameters
        return questions_left(parameters, self._sizes, share_left, answered)

    def _share_done(self) -> float:
        done = sum(self._weights[run] for run in self._finished)
        for run, checkpoints in self._running.items():
            # The highest so far, because the checkpoints are removed just before a run ends.
            self._positions[run] = max(self._positions.get(run, 0), position_in(checkpoints))
            at_first = self._work(run, self._due[run].share_left)
            answered = AnswerCount(run).read()  # with any, training is over, perhaps early
            now = self._work(run, 0 if answered else 1 - self._positions[run], answered)
            done += self._weights[run] * max(1 - now / at_first, 0)
        return done / (sum(self._weights.values()) or 1)

    def _seconds_left(self, share: float) -> float | None:
        if self._planned_seconds and share < _TELLING_SHARE:
            return (1 - share) * self._planned_seconds
        return (time.monotonic() - self._began) * (1 - share) / share if share else None

    def show(self, now: bool = False) -> None:
        with self._turn:
            share = self._share_done()
            line = (
                f"{len(self._finished)} of {len(self._due)} runs finished, {share:.0%} of the work"
            )
            if (left := self._seconds_left(share)) is not None:
                line += f", about {duration(left)} left"
            self.update(self._task, completed=share, description=line)
            if self.disable and (
                now or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES
            ):
                self._last_line = time.monotonic()
                self.console.print(line)
