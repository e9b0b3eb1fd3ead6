"""No decay: the rates stay as the warm-up left them."""

from pipeline.training.interface import Progress, Schedule


class Constant(Schedule):
    reads = ()
    depends_on_length = False

    def __call__(self, progress: Progress) -> float:
        return 1.0
