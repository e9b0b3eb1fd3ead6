"""The rates fall in a straight line, to reach 0 as the last epoch ends."""

from pipeline.training.interface import Progress, Schedule


class Linear(Schedule):
    reads = ()

    def __call__(self, progress: Progress) -> float:
        steps = progress.last_step - self.settings.warmup_steps
        return (progress.last_step + 1 - progress.step) / steps
