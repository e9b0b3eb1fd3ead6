"""Why a study stops early: its hours are up, or a signal has come."""

import math
import signal
import time
from contextlib import ExitStack
from types import FrameType
from typing import Self


class Stopped(Exception):
    """A stage was not started, or ended at a checkpoint, because the study is stopping."""


class Stop(ExitStack):
    """Within its `with` block, SIGINT and SIGTERM only ask for a stop."""

    def __init__(self, hours: float | None) -> None:
        super().__init__()
        self._deadline = time.monotonic() + (math.inf if hours is None else 3_600 * hours)
        self.signalled = False

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM):
            self.callback(signal.signal, number, signal.signal(number, self._on_signal))
        return self

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        self.signalled = True

    def is_due(self) -> bool:
        return self.signalled or time.monotonic() >= self._deadline

    def is_signalled(self) -> bool:
        """For a stage without checkpoints, which is worth finishing when only the time is up."""
        return self.signalled
